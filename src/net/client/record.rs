//! Receiving the record of a match that has ended.

use super::Client;
use crate::ecs::DecodeError;
use crate::net::protocol::RecordPiece;

#[derive(Default)]
pub(super) struct IncomingRecord {
    bytes: Vec<u8>,
    total: usize,
}

impl IncomingRecord {
    /// After a reconnection, the pieces begin again.
    pub fn read(
        &mut self,
        RecordPiece { offset, total, bytes }: RecordPiece,
    ) -> Result<(), DecodeError> {
        if offset == 0 {
            *self = Self { bytes: Vec::new(), total };
        }
        let follows = (offset, total) == (self.bytes.len(), self.total);
        if !follows || total > RecordPiece::MAX_TOTAL || offset + bytes.len() > total {
            return Err(DecodeError::Invalid("piece of a record"));
        }
        self.bytes.extend_from_slice(&bytes);
        Ok(())
    }
}

/// The record.
impl Client {
    /// Asks for the match's record. A host can [share](crate::net::Server::share_record) it once the rules have ended
    /// the match, and a visitor never gets it.
    #[must_use]
    pub fn wanting_record(self) -> Self {
        Self { record: Some(IncomingRecord::default()), ..self }
    }

    /// The share of the record that has arrived, from 0 to 1, once any has.
    pub fn record_progress(&self) -> Option<f64> {
        let record = self.record.as_ref().filter(|it| it.total > 0)?;
        Some(record.bytes.len() as f64 / record.total as f64)
    }

    /// The record's file, once all of it has arrived. Pass it through [`Record::with_source`](crate::Record::with_source),
    /// or it could name any of this machine's folders.
    pub fn record(&self) -> Option<&[u8]> {
        self.record
            .as_ref()
            .filter(|it| it.total > 0 && it.bytes.len() == it.total)
            .map(|it| &it.bytes[..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_must_follow_each_other_within_the_limit() {
        let piece = |offset, total| RecordPiece { offset, total, bytes: vec![7; 4].into() };
        let mut record = IncomingRecord::default();
        assert!(record.read(piece(0, RecordPiece::MAX_TOTAL + 1)).is_err());
        assert!(record.read(piece(0, 10)).is_ok());
        for (offset, total) in [(8, 10), (4, 11), (usize::MAX, 10)] {
            assert!(record.read(piece(offset, total)).is_err());
        }
        assert!(record.read(piece(4, 10)).is_ok() && record.read(piece(8, 10)).is_err());
    }
}
