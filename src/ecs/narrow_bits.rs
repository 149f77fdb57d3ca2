//! What a slot set uses of a `BitVec<u64>`, for 32-bit targets such as WebAssembly. bitvec has no 64-bit words there.

#[derive(Clone, Debug, Default)]
pub(super) struct Bits(Vec<u64>);

impl Bits {
    pub fn len(&self) -> usize {
        self.0.len() * 64
    }

    pub fn resize(&mut self, bits: usize, value: bool) {
        self.0.resize(bits.div_ceil(64), if value { u64::MAX } else { 0 });
    }

    #[inline]
    pub fn as_raw_slice(&self) -> &[u64] {
        &self.0
    }

    #[inline]
    pub fn as_raw_mut_slice(&mut self) -> &mut [u64] {
        &mut self.0
    }
}
