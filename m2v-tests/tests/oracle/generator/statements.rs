//! The statements that fill the blocks of a generated program.

use std::fmt::Write;

use super::{CONSTANT, Generator, MAX_THREADS, pointer_type};

/// Types to load and store, with their sizes and those of their lanes.
pub const TYPES: [(&str, usize, usize); 12] = [
    ("i8", 1, 1),
    ("i16", 2, 2),
    ("i32", 4, 4),
    ("i64", 8, 8),
    ("i24", 3, 1),
    ("i48", 6, 2),
    ("float", 4, 4),
    ("<3 x i16>", 6, 2),
    ("<2 x i8>", 2, 1),
    ("<4 x i8>", 4, 1),
    ("<4 x i16>", 8, 2),
    ("<2 x i32>", 8, 4),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Statement {
    Arithmetic,
    Float,
    Vector,
    Load,
    Store,
    MovePointer,
    StagePointer,
    Copy,
    Neighbours,
    Atomic,
    Simd,
    /// Several SIMD operations.
    Exchanges,
    /// An access that other lanes can see.
    Shared,
}

impl Generator {
    /// Changes the width of an integer. All its bits still matter when it shrinks from above 32.
    pub fn resize(&mut self, number: &str, from: usize, to: usize) -> String {
        match from {
            _ if from == to => number.into(),
            _ if from < to => value!(self, "{} i{from} {number} to i{to}", self.random.pick(&["zext", "sext"])),
            33.. => {
                let high = value!(self, "lshr i{from} {number}, 29");
                let both = value!(self, "xor i{from} {number}, {high}");
                value!(self, "trunc i{from} {both} to i{to}")
            }
            _ => value!(self, "trunc i{from} {number} to i{to}"),
        }
    }

    /// A space in use. The first that a program picks is always writable.
    fn space(&mut self, writable: bool) -> usize {
        let spaces: Vec<usize> = self.spaces.iter().copied().filter(|&space| !writable || space != CONSTANT).collect();
        self.random.pick(&spaces)
    }

    /// A typed pointer to `size` of the eight bytes that a pointer variable leads to.
    fn address(&mut self, space: usize, size: usize, align: usize) -> String {
        let (ty, places) = (pointer_type(space), (8 - size) / align + 1);
        let index = if self.random.below(2) == 0 { self.choice(places) } else { self.random.below(places).to_string() };
        let (mut pointer, mut index) = (self.state.pointers[space].clone(), format!("i32 {index}"));
        if self.random.below(3) == 0 {
            // A detour out of bounds, which may need all 64 bits.
            let (number, far) = (self.number(), self.random.pick(&[0, 3, 12]));
            let wide = self.resize(&number, 32, 64);
            let detour = value!(self, "shl i64 {wide}, {far}");
            pointer = value!(self, "getelementptr [{align} x i8], {ty} {pointer}, i64 {detour}");
            let target = value!(self, "zext {index} to i64");
            index = format!("i64 {}", value!(self, "sub i64 {target}, {detour}"));
        }
        format!("{ty} {}", value!(self, "getelementptr [{align} x i8], {ty} {pointer}, {index}"))
    }

    pub fn statement(&mut self) {
        let (x, y) = (self.number(), self.number());
        let result = match self.random.pick(&self.statements) {
            Statement::Arithmetic => self.arithmetic(&x, &y),
            Statement::Vector => self.vector(&x, &y),
            Statement::Float => {
                let ty = self.random.pick(&["float", "half", "bfloat"]);
                let [x, y] = [x, y].map(|number| {
                    let small = value!(self, "ashr i32 {number}, 24");
                    value!(self, "sitofp i32 {small} to {ty}")
                });
                let result = value!(self, "{} {ty} {x}, {y}", self.random.pick(&["fadd", "fsub", "fmul"]));
                value!(self, "fptosi {ty} {result} to i32")
            }
            kind @ (Statement::Load | Statement::Store) => {
                let (space, (ty, size, lane)) = (self.space(kind == Statement::Store), self.random.pick(&TYPES));
                let natural = 1 << size.trailing_zeros();
                let (align, bits) = (self.random.pick(&[natural, natural, natural, lane, natural.min(2), 1]), size * 8);
                let address = self.address(space, size, align);
                if kind == Statement::Store {
                    let number = self.resize(&x, 32, bits);
                    let stored = value!(self, "bitcast i{bits} {number} to {ty}");
                    return effect!(self, "store {ty} {stored}, {address}, align {align}");
                }
                let loaded = value!(self, "load {ty}, {address}, align {align}");
                let number = value!(self, "bitcast {ty} {loaded} to i{bits}");
                self.resize(&number, bits, 32)
            }
            Statement::MovePointer => {
                let space = self.space(false);
                let (ty, old, window) = (
                    pointer_type(space),
                    self.state.pointers[space].clone(),
                    Self::window(space, self.random.below(2)),
                );
                let mut new = value!(self, "getelementptr i64, {ty} {window}, i32 {}", self.random.below(2));
                if self.random.below(4) == 0 {
                    new = self.other_half(&ty, &old);
                }
                if self.random.below(2) == 0 {
                    new = value!(self, "select i1 {}, {ty} {old}, {ty} {new}", self.condition());
                }
                self.state.pointers[space] = new.clone();
                if self.random.below(4) != 0 {
                    return;
                }
                let same = value!(self, "icmp eq {ty} {old}, {new}");
                value!(self, "zext i1 {same} to i32")
            }
            Statement::StagePointer => {
                let space = self.space(false);
                let (ty, root) = (pointer_type(space), self.random.below(2));
                let slot =
                    |g: &mut Self, index: &str| value!(g, "getelementptr [2 x {ty}], ptr %stage, i32 0, i32 {index}");
                effect!(self, "store {ty} {}, ptr {}, align 8", self.state.pointers[space].clone(), slot(self, "0"));
                effect!(self, "store {ty} {}, ptr {}, align 8", Self::window(space, root), slot(self, "1"));
                let index = self.choice(2);
                self.state.pointers[space] = value!(self, "load {ty}, ptr {}, align 8", slot(self, &index));
                return;
            }
            Statement::Copy => {
                let (to, from, size, align) =
                    (self.space(true), self.space(false), 1 + self.random.below(8), self.random.pick(&[1, 2, 4]));
                let [target, source] = [to, from]
                    .map(|space| self.address(space, size, align).replace(" %", &format!(" align {align} %")));
                let length = if self.random.below(3) == 0 { self.choice(size + 1) } else { size.to_string() };
                if self.random.below(3) == 0 {
                    let byte = self.resize(&x, 32, 8);
                    return effect!(
                        self,
                        "call void @llvm.memset.p{to}.i32({target}, i8 {byte}, i32 {length}, i1 false)"
                    );
                }
                let name = if to == from { "memmove" } else { "memcpy" };
                return effect!(
                    self,
                    "call void @llvm.{name}.p{to}.p{from}.i32({target}, {source}, i32 {length}, i1 false)"
                );
            }
            Statement::Neighbours => {
                let (ty, size, _) = TYPES[self.random.below(2)];
                let index = value!(self, "add i32 %id, {}", (size - 1) * MAX_THREADS);
                let (mine, number) = (
                    value!(self, "getelementptr {ty}, ptr addrspace(1) %bytes, i32 {index}"),
                    self.resize(&x, 32, size * 8),
                );
                return effect!(self, "store {ty} {number}, ptr addrspace(1) {mine}, align {size}");
            }
            Statement::Atomic => {
                let (scope, address) = match self.space(true) {
                    0 => ("global", "ptr addrspace(1) %count".to_owned()),
                    space => (if space == 1 { "global" } else { "local" }, self.address(space, 4, 4)),
                };
                let shared = address.ends_with("%count");
                let op = if shared {
                    "add.u"
                } else {
                    self.random.pick(&["add.u", "sub.s", "min.s", "max.u", "and.u", "xor.u", "xchg"])
                };
                let old =
                    value!(self, "call i32 @air.atomic.{scope}.{op}.i32({address}, i32 {x}, i32 0, i32 2, i1 true)");
                if shared { y } else { old }
            }
            Statement::Shared => return self.shared_access(),
            Statement::Simd => self.simd(&x, &y),
            Statement::Exchanges => self.exchanges(),
        };
        self.mix(&result);
    }

    /// Steps to the other eight bytes of a window, by way of the pointer's low bits.
    fn other_half(&mut self, ty: &str, pointer: &str) -> String {
        let address = value!(self, "ptrtoint {ty} {pointer} to i64");
        let half = value!(self, "and i64 {address}, 8");
        let step = value!(self, "sub i64 4, {half}");
        value!(self, "getelementptr i16, {ty} {pointer}, i64 {step}")
    }

    fn vector(&mut self, x: &str, y: &str) -> String {
        let (lanes, bits) = self.random.pick(&[(2, 16), (4, 8), (8, 4)]);
        let ty = format!("<{lanes} x i{bits}>");
        let [x, y] = [x, y].map(|number| value!(self, "bitcast i32 {number} to {ty}"));
        let mask = self.random.many(lanes, |random| format!("i32 {}", random.below(2 * lanes))).join(", ");
        let shuffled = value!(self, "shufflevector {ty} {x}, {ty} {y}, <{lanes} x i32> <{mask}>");
        let test = value!(self, "icmp {} {ty} {x}, {shuffled}", self.random.pick(&["slt", "uge"]));
        let combined = value!(self, "{} {ty} {x}, {y}", self.random.pick(&["add", "sub", "mul"]));
        let chosen = value!(self, "select <{lanes} x i1> {test}, {ty} {combined}, {ty} {shuffled}");
        let lane = value!(self, "extractelement {ty} {chosen}, i32 {}", self.choice(lanes));
        let result = value!(self, "insertelement {ty} {combined}, i{bits} {lane}, i32 {}", self.choice(lanes));
        value!(self, "bitcast {ty} {result} to i32")
    }

    fn arithmetic(&mut self, x: &str, y: &str) -> String {
        const OPS: [&str; 13] =
            ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem"];
        let (bits, op) = (self.random.pick(&[8, 16, 32, 32, 64]), self.random.pick(&OPS));
        let [x, mut y] = [x, y].map(|number| self.resize(number, 32, bits));
        if self.random.below(4) == 0 {
            let test = value!(self, "icmp {} i{bits} {x}, {y}", self.random.pick(&["slt", "sge", "ult", "ugt"]));
            y = value!(self, "select i1 {test}, i{bits} {y}, i{bits} {}", self.random.range(-100..100));
        }
        if op.contains("sh") {
            y = value!(self, "and i{bits} {y}, {}", bits - 1);
        } else if op.ends_with("div") || op.ends_with("rem") {
            // Neither 0 nor -1.
            let even = value!(self, "and i{bits} {y}, {}", self.random.pick(&[-2, 30]));
            y = value!(self, "or i{bits} {even}, 2");
        }
        let result = value!(self, "{op} i{bits} {x}, {y}");
        self.resize(&result, bits, 32)
    }

    fn simd(&mut self, x: &str, y: &str) -> String {
        const REDUCTIONS: [&str; 8] = [
            "sum.u",
            "sum.u",
            "max.s",
            "min.u",
            "xor.u",
            "broadcast_first.u",
            "prefix_inclusive_sum.u",
            "prefix_exclusive_sum.s",
        ];
        let (group, lanes) = self.random.pick(&[("simd", 32), ("simd", 32), ("simd", 32), ("quad", 4)]);
        match self.random.below(7) {
            0 => {
                let votes = value!(self, "call i64 @air.simd_ballot.i64(i1 {})", self.condition());
                self.resize(&votes, 64, 32)
            }
            1 => {
                let (wide, lane) = (value!(self, "and i32 {y}, {}", lanes - 1), self.name("%v"));
                effect!(self, "{lane} = trunc i32 {wide} to i16");
                value!(self, "call i32 @air.{group}_shuffle.u.i32(i32 {x}, i16 {lane})")
            }
            3 => {
                let (ty, suffix, bits) =
                    self.random.pick(&[("i8", "i8", 8), ("i16", "i16", 16), ("<2 x i32>", "v2i32", 64)]);
                let number = self.resize(x, 32, bits);
                let operand = value!(self, "bitcast i{bits} {number} to {ty}");
                let result =
                    value!(self, "call {ty} @air.{group}_{}.{suffix}({ty} {operand})", self.random.pick(&REDUCTIONS));
                let number = value!(self, "bitcast {ty} {result} to i{bits}");
                self.resize(&number, bits, 32)
            }
            2 => {
                let (op, distance) =
                    (self.random.pick(&["xor", "up", "down", "rotate_down"]), self.random.below(lanes));
                value!(self, "call i32 @air.{group}_shuffle_{op}.u.i32(i32 {x}, i16 {distance})")
            }
            _ => value!(self, "call i32 @air.{group}_{}.i32(i32 {x})", self.random.pick(&REDUCTIONS)),
        }
    }
}
