//! Folds integer arithmetic and comparisons.

use crate::ir::{Binary, Builder, Cast, IntCompare, Op, Sign, Type, Value, sign_extend};

impl Binary {
    fn is_commutative(self) -> bool {
        !matches!(
            self,
            Self::Sub | Self::UDiv | Self::SDiv | Self::URem | Self::SRem | Self::Shl | Self::LShr | Self::AShr
        )
    }

    /// The bits above `bits` of the result are arbitrary. An undefined result is zero.
    pub(crate) fn apply(self, left: u64, right: u64, bits: u32) -> u64 {
        let signed_left = sign_extend(left, bits);
        let signed_right = sign_extend(right, bits);
        match self {
            Self::Add => left.wrapping_add(right),
            Self::Sub => left.wrapping_sub(right),
            Self::Mul => left.wrapping_mul(right),
            Self::UDiv | Self::SDiv | Self::URem | Self::SRem if right == 0 => 0,
            Self::UDiv => left / right,
            Self::SDiv => signed_left.wrapping_div(signed_right) as u64,
            Self::URem => left % right,
            Self::SRem => signed_left.wrapping_rem(signed_right) as u64,
            Self::And => left & right,
            Self::Or => left | right,
            Self::Xor => left ^ right,
            Self::Shl | Self::LShr | Self::AShr if right >= bits.into() => 0,
            Self::Shl => left << right,
            Self::LShr => left >> right,
            Self::AShr => (signed_left >> right) as u64,
            Self::UMin => left.min(right),
            Self::UMax => left.max(right),
            Self::SMin => signed_left.min(signed_right) as u64,
            Self::SMax => signed_left.max(signed_right) as u64,
            Self::UMulHigh => ((u128::from(left) * u128::from(right)) >> bits) as u64,
            Self::SMulHigh => ((i128::from(signed_left) * i128::from(signed_right)) >> bits) as u64,
        }
    }
}

impl IntCompare {
    /// The comparison that gives the same answer for exchanged operands.
    fn mirrored(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::ULt => Self::UGt,
            Self::ULe => Self::UGe,
            Self::UGt => Self::ULt,
            Self::UGe => Self::ULe,
            Self::SLt => Self::SGt,
            Self::SLe => Self::SGe,
            Self::SGt => Self::SLt,
            Self::SGe => Self::SLe,
        }
    }

    /// The same comparison of signed numbers.
    pub(crate) fn signed(self) -> Self {
        match self {
            Self::ULt => Self::SLt,
            Self::ULe => Self::SLe,
            Self::UGt => Self::SGt,
            Self::UGe => Self::SGe,
            other => other,
        }
    }

    fn unsigned(self) -> Self {
        match self {
            Self::SLt => Self::ULt,
            Self::SLe => Self::ULe,
            Self::SGt => Self::UGt,
            Self::SGe => Self::UGe,
            other => other,
        }
    }

    pub(crate) fn holds(self, left: u64, right: u64, bits: u32) -> bool {
        let order = if self.unsigned() == self {
            left.cmp(&right)
        } else {
            sign_extend(left, bits).cmp(&sign_extend(right, bits))
        };
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::ULt | Self::SLt => order.is_lt(),
            Self::ULe | Self::SLe => order.is_le(),
            Self::UGt | Self::SGt => order.is_gt(),
            Self::UGe | Self::SGe => order.is_ge(),
        }
    }
}

impl Builder<'_> {
    #[inline]
    pub(in crate::ir) fn fold_binary(&mut self, op: Binary, ty: Type, left: Value, right: Value) -> Option<Value> {
        match (self.literal(left), self.literal(right)) {
            (_, Some(constant)) => self.fold_binary_const(op, ty, left, constant),
            (Some(_), None) if op.is_commutative() => Some(self.binary(op, right, left)),
            (Some(0), None) if op != Binary::Sub => Some(self.f.constant(ty, 0)),
            _ if left != right => None,
            _ => match op {
                Binary::Sub | Binary::Xor => Some(self.f.constant(ty, 0)),
                Binary::And | Binary::Or | Binary::UMin | Binary::UMax | Binary::SMin | Binary::SMax => Some(left),
                _ => None,
            },
        }
    }

    /// Many operations that passes ask for do nothing, so that case comes first and is inlined.
    #[inline(always)]
    pub(in crate::ir) fn fold_binary_const(
        &mut self,
        op: Binary,
        ty: Type,
        left: Value,
        constant: u64,
    ) -> Option<Value> {
        use Binary::{AShr, Add, LShr, Mul, Or, SDiv, Shl, Sub, UDiv, UMax, Xor};
        match (self.literal(left), op, constant) {
            (Some(left), ..) => Some(self.f.constant(ty, op.apply(left, constant, ty.bits()))),
            (None, Add | Sub | Or | Xor | Shl | LShr | AShr | UMax, 0) | (None, Mul | UDiv | SDiv, 1) => Some(left),
            (None, ..) => self.fold_with_constant(op, ty, left, constant),
        }
    }

    fn fold_with_constant(&mut self, op: Binary, ty: Type, left: Value, constant: u64) -> Option<Value> {
        use Binary::{AShr, Add, And, LShr, Mul, Or, SMulHigh, Shl, Sub, UDiv, UMin, UMulHigh, URem, Xor};
        let mask = ty.mask();
        let bits = u64::from(ty.bits());
        let power = || u64::from(constant.trailing_zeros());
        match (op, constant) {
            (Mul | And | UMin | UMulHigh | SMulHigh, 0) | (UMulHigh, 1) => return Some(self.f.constant(ty, 0)),
            (Shl | LShr | AShr, _) if constant >= bits => return Some(self.f.constant(ty, 0)),
            (Or, _) if constant == mask => return Some(self.f.constant(ty, mask)),
            (Sub, _) => return Some(self.add_const(left, constant.wrapping_neg())),
            (Mul, _) if constant.is_power_of_two() => return Some(self.shl_const(left, power())),
            (UDiv, _) if constant.is_power_of_two() => return Some(self.lshr_const(left, power())),
            (URem, _) if constant.is_power_of_two() => return Some(self.and_const(left, constant - 1)),
            (UMulHigh, _) if constant.is_power_of_two() => return Some(self.lshr_const(left, bits - power())),
            _ => {}
        }
        if let Some((inner, first)) = self.f.with_constant(left, op) {
            let combined = match op {
                Add | Mul | And | Or | Xor => Some(op.apply(first, constant, ty.bits())),
                Shl | LShr if first < bits => Some((first + constant).min(bits)),
                AShr if first < bits => Some((first + constant).min(bits - 1)),
                _ => None,
            };
            if let Some(combined) = combined {
                return Some(self.binary_const(op, inner, combined));
            }
        }
        match op {
            And => {
                let possible = self.f.possible_bits(left);
                if possible & constant == 0 {
                    return Some(self.f.constant(ty, 0));
                }
                (possible & !constant == 0).then_some(left)
            }
            LShr => self.fold_shift_right(ty, left, constant),
            AShr => (self.f.possible_bits(left) >> (bits - 1) == 0).then(|| self.lshr_const(left, constant)),
            _ => None,
        }
    }

    /// Undoes the packing of narrow values into a wide one.
    fn fold_shift_right(&mut self, ty: Type, value: Value, amount: u64) -> Option<Value> {
        if self.f.possible_bits(value) >> amount == 0 {
            return Some(self.f.constant(ty, 0));
        }
        if let Some((inner, left)) = self.f.with_constant(value, Binary::Shl) {
            return (left == amount).then(|| self.and_const(inner, ty.mask() >> amount));
        }
        if let Op::Binary(Binary::Or) = self.f.op(value) {
            let [low, high] = self.f.operands(value);
            return (self.f.possible_bits(low) >> amount == 0).then(|| self.lshr_const(high, amount));
        }
        None
    }

    pub(super) fn fold_compare(&mut self, op: IntCompare, left: Value, right: Value) -> Option<Value> {
        let ty = self.ty(left);
        let constant = match (self.literal(left), self.literal(right)) {
            (Some(left), Some(right)) => return Some(self.bool(op.holds(left, right, ty.bits()))),
            (Some(_), None) => return Some(self.compare(op.mirrored(), right, left)),
            _ if left == right => return Some(self.bool(op.holds(0, 0, 1))),
            (None, constant) => constant,
        };
        if let Op::Cast(Cast::Extend(sign)) = self.f.op(left) {
            return self.fold_extended_compare(op, sign, left, right);
        }
        let constant = constant?;
        if ty == Type::BOOL {
            return Some(self.decide(left, op.holds(1, constant, 1), op.holds(0, constant, 1)));
        }
        if let Op::Select = self.f.op(left) {
            let [condition, yes, no] = self.f.operands(left);
            let [yes, no] = [self.f.bits_of(yes)?, self.f.bits_of(no)?].map(|arm| op.holds(arm, constant, ty.bits()));
            return Some(self.decide(condition, yes, no));
        }
        match (op, constant) {
            (IntCompare::ULt | IntCompare::UGe, 0) => Some(self.bool(op == IntCompare::UGe)),
            _ => None,
        }
    }

    fn decide(&mut self, condition: Value, if_true: bool, if_false: bool) -> Value {
        let yes = self.bool(if_true);
        let no = self.bool(if_false);
        self.select(condition, yes, no)
    }

    /// Compares at the width from which both sides were extended, if that is no awkward one.
    fn fold_extended_compare(&mut self, op: IntCompare, sign: Sign, left: Value, right: Value) -> Option<Value> {
        let wide = self.ty(left);
        let source = self.f.arg(left, 0);
        let narrow = self.ty(source);
        let narrowed = match self.f.op(right) {
            Op::Const(bits) if matches!(narrow, Type::BOOL | Type::I32) => {
                let low = bits & narrow.mask();
                let back =
                    if sign == Sign::Signed { sign_extend(low, narrow.bits()) as u64 & wide.mask() } else { low };
                (back == bits).then(|| self.f.constant(narrow, low))?
            }
            same if same == self.f.op(left) && narrow == Type::I32 && self.ty(self.f.arg(right, 0)) == narrow => {
                self.f.arg(right, 0)
            }
            _ => return None,
        };
        Some(self.compare(if sign == Sign::Signed { op } else { op.unsigned() }, source, narrowed))
    }
}
