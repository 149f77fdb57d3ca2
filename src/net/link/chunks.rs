//! Packs messages into chunks and back. Each message follows its length, written as LEB128.

use std::collections::VecDeque;
use std::mem;

use super::frame::Violation;
use super::limits::CHUNK_BYTES;

/// The longest message that fits one chunk together with its length.
pub const WHOLE_MESSAGE_BYTES: usize = CHUNK_BYTES - 2;
const LENGTH_BITS: u32 = 28;

/// Messages waiting to be sent, already cut into chunks.
#[derive(Default)]
pub struct Packer {
    chunks: VecDeque<Vec<u8>>,
    bytes: usize,
}

impl Packer {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Appends a message. It may span chunks, so the chunks must be read in order.
    pub fn push(&mut self, message: &[u8]) {
        let mut length = message.len();
        while length >= 0x80 {
            self.append(&[length as u8 | 0x80]);
            length >>= 7;
        }
        self.append(&[length as u8]);
        self.append(message);
    }

    /// Appends a message of at most [`WHOLE_MESSAGE_BYTES`] without splitting it between chunks.
    pub fn push_whole(&mut self, message: &[u8]) {
        if self.chunks.back().is_some_and(|last| last.len() + message.len() > WHOLE_MESSAGE_BYTES) {
            self.chunks.push_back(Vec::new());
        }
        self.push(message);
    }

    #[cfg(feature = "websocket")]
    pub fn next_size(&self) -> Option<usize> {
        self.chunks.front().map(Vec::len)
    }

    pub fn pop(&mut self) -> Option<Vec<u8>> {
        self.chunks.pop_front().inspect(|chunk| self.bytes -= chunk.len())
    }

    fn append(&mut self, mut bytes: &[u8]) {
        self.bytes += bytes.len();
        while !bytes.is_empty() {
            match self.chunks.back_mut().filter(|last| last.len() < CHUNK_BYTES) {
                Some(last) => {
                    let (head, tail) = bytes.split_at(bytes.len().min(CHUNK_BYTES - last.len()));
                    last.extend(head);
                    bytes = tail;
                }
                None => self.chunks.push_back(Vec::new()),
            }
        }
    }
}

/// Reads messages out of successive chunks. It allocates for the bytes that have arrived, never for the
/// length that the peer announced.
pub struct Unpacker {
    limit: usize,
    length: usize,
    /// How many bits of `length` have been read, or `None` once the length is complete.
    length_bits: Option<u32>,
    message: Vec<u8>,
}

impl Unpacker {
    pub fn new(limit: usize) -> Self {
        Self { limit, length: 0, length_bits: Some(0), message: Vec::new() }
    }

    pub fn is_between_messages(&self) -> bool {
        self.length_bits == Some(0)
    }

    pub fn read(
        &mut self,
        mut chunk: &[u8],
        deliver: &mut dyn FnMut(Vec<u8>),
    ) -> Result<(), Violation> {
        while let [byte, tail @ ..] = chunk {
            if let Some(bits) = self.length_bits {
                self.length |= usize::from(byte & 0x7f) << bits;
                self.length_bits = (byte & 0x80 != 0).then_some(bits + 7);
                if self.length > self.limit || self.length_bits == Some(LENGTH_BITS) {
                    return Err(Violation);
                }
                chunk = tail;
            } else {
                let wanted = self.length - self.message.len();
                let (head, tail) = chunk.split_at(wanted.min(chunk.len()));
                self.message.extend(head);
                chunk = tail;
            }
            if self.length_bits.is_none() && self.message.len() == self.length {
                deliver(mem::take(&mut self.message));
                (self.length, self.length_bits) = (0, Some(0));
            }
        }
        Ok(())
    }
}
