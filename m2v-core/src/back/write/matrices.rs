//! Writes a product on the matrix units, as cooperative matrices that are filled element by element.

use spirv::{CooperativeMatrixUse as Use, FPEncoding, Op as Spirv};

use super::Writer;
use crate::ir::{MatrixUnit, Scope, Type};

impl Writer<'_> {
    /// The result is a cooperative matrix, whose elements are extracted as a vector's lanes are.
    pub(super) fn matrix_product(&mut self, unit: MatrixUnit, args: &[u32]) -> u32 {
        let cell = match unit {
            MatrixUnit::Half => self.asm.ty(Type::F16),
            MatrixUnit::BFloat => self.asm.shared_type(Spirv::TypeFloat, &[16, FPEncoding::BFloat16KHR as u32]),
        };
        let pair = self.asm.shared_type(Spirv::TypeVector, &[cell, 2]);
        let (words, sums) = args.split_at(4 + 2 * unit.column_blocks());
        let mut cells = Vec::new();
        for &word in words {
            let pair = self.asm.inst(Spirv::Bitcast, pair, &[word]);
            cells.extend([0, 1].map(|lane| self.asm.inst(Spirv::CompositeExtract, cell, &[pair, lane])));
        }
        let (left, right) = cells.split_at(8);
        let columns = 8 * unit.column_blocks() as u32;
        let float = self.asm.ty(Type::F32);
        let (_, left) = self.matrix(cell, 16, Use::MatrixAKHR, left);
        let (_, right) = self.matrix(cell, columns, Use::MatrixBKHR, right);
        let (ty, sums) = self.matrix(float, columns, Use::MatrixAccumulatorKHR, sums);
        self.asm.inst(Spirv::CooperativeMatrixMulAddKHR, ty, &[left, right, sums])
    }

    /// The type and the value of a matrix of 16 rows. Any further elements that the device gives a lane are zero.
    fn matrix(&mut self, cell: u32, columns: u32, role: Use, elements: &[u32]) -> (u32, u32) {
        let shape =
            [cell, self.scope(Scope::SimdGroup), self.asm.u32(16), self.asm.u32(columns), self.asm.u32(role as u32)];
        let ty = self.asm.shared_type(Spirv::TypeCooperativeMatrixKHR, &shape);
        let mut matrix = self.asm.null(ty);
        for (index, &element) in (0..).zip(elements) {
            matrix = self.asm.inst(Spirv::CompositeInsert, ty, &[element, matrix, index]);
        }
        (ty, matrix)
    }
}
