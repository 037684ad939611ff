//! The part of the generated file's support that turns structs into bytes, without `unsafe`.

// BEGIN GENERATED CODE

/// A generated struct, or the type of one of its fields.
pub(super) trait Plain {
    /// Writes its bytes to the start of `bytes`.
    fn put(&self, bytes: &mut [u8]);
}

macro_rules! plain_numbers {
    ($($number:ty),*) => {$(
        impl Plain for $number {
            #[inline]
            fn put(&self, bytes: &mut [u8]) {
                bytes[..::core::mem::size_of::<Self>()].copy_from_slice(&self.to_ne_bytes());
            }
        }
    )*};
}
plain_numbers!(u8, i8, u16, i16, u32, i32, u64, i64, f32);

impl<T: Plain, const N: usize> Plain for [T; N] {
    fn put(&self, bytes: &mut [u8]) {
        for (position, element) in self.iter().enumerate() {
            element.put(&mut bytes[position * ::core::mem::size_of::<T>()..]);
        }
    }
}
