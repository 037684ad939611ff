//! The values that `setBytes` takes.

/// A number, a `bool`, or an array, slice or `Vec` of those. For a generated struct, pass its `to_bytes()`.
///
/// A `half` or `bfloat` is its bits, in a `u16`. A `float3` has 16 bytes, so give it as `[f32; 4]`.
pub trait Bytes {
    /// Adds the bytes that a shader reads.
    fn append_to(&self, bytes: &mut Vec<u8>);

    #[doc(hidden)]
    fn append_all(values: &[Self], bytes: &mut Vec<u8>)
    where
        Self: Sized,
    {
        values.iter().for_each(|value| value.append_to(bytes));
    }
}

macro_rules! numbers {
    ($($type:ty)*) => {$(
        impl Bytes for $type {
            fn append_to(&self, bytes: &mut Vec<u8>) {
                bytes.extend_from_slice(&self.to_ne_bytes());
            }
        }
    )*};
}
numbers!(i8 u16 i16 u32 i32 u64 i64 f32);

impl Bytes for u8 {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        bytes.push(*self);
    }

    fn append_all(values: &[Self], bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(values);
    }
}

impl Bytes for bool {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        bytes.push((*self).into());
    }
}

impl<T: Bytes> Bytes for [T] {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        T::append_all(self, bytes);
    }
}

impl<T: Bytes, const N: usize> Bytes for [T; N] {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        T::append_all(self, bytes);
    }
}

impl<T: Bytes> Bytes for Vec<T> {
    fn append_to(&self, bytes: &mut Vec<u8>) {
        T::append_all(self, bytes);
    }
}
