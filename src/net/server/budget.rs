//! How many bytes a client may be sent now, so that no second goes over its budget.

use super::SENDS_PER_SECOND;
use crate::net::LinkStats;

const SENDS: usize = SENDS_PER_SECOND as usize;

/// The bytes sent in the last second. A burst may use what quiet sends have left, so that it need not
/// trickle out. Half of every later send's share is reserved for whatever is urgent then.
#[derive(Default)]
pub(super) struct Budget {
    /// The bytes of each send, from the current one backwards.
    spent: [usize; SENDS],
    limit: usize,
    /// What the link has sent under its cap between one send and the next, latest first. That includes resends.
    sent_by_link: [usize; SENDS - 1],
    /// The link's count of all its bytes, at the last send.
    link_total: u64,
    /// What the link's cap leaves for this send. More would queue, and grow old on the way.
    link_room: usize,
}

impl Budget {
    pub fn begin_send(&mut self, bytes_per_second: u32) {
        // A tenth is left for overshoots, acknowledgements and resends.
        self.limit = bytes_per_second as usize / 10 * 9;
        let debt = self.spent.iter().sum::<usize>().saturating_sub(self.limit);
        self.spent.rotate_right(1);
        self.spent[0] = self.spent[0].min(debt);
    }

    /// Takes in what the link has sent, at the start of a send.
    pub fn follow_link(&mut self, link: LinkStats, cap: Option<u32>) {
        let total = link.bytes_sent;
        let sent = total.saturating_sub(std::mem::replace(&mut self.link_total, total));
        self.sent_by_link.rotate_right(1);
        self.sent_by_link[0] = cap.map_or(0, |_| sent as usize);
        let free = |cap: u32| (cap as usize).saturating_sub(self.sent_by_link.iter().sum());
        // A sixteenth is left for the headers of a message's later datagrams.
        self.link_room = cap.map_or(usize::MAX, |cap| free(cap) - free(cap) / 16);
        if link.is_throttled {
            // What seems free is being saved up for the chunk that waits.
            self.link_room = 0;
        }
    }

    pub fn room(&self) -> usize {
        let kept_back = self.limit / SENDS / 2;
        let earlier: usize = self.spent[1..].iter().map(|&spent| spent.max(kept_back)).sum();
        self.limit.saturating_sub(earlier + self.spent[0]).min(self.link_room)
    }

    pub fn spend(&mut self, bytes: usize) {
        self.spent[0] += bytes;
        self.link_room = self.link_room.saturating_sub(bytes);
    }

    pub fn reset(&mut self) {
        self.spent = [0; SENDS];
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The room at each send, of which `spend` says how much is used.
    fn rooms(sends: usize, spend: impl Fn(usize, usize) -> usize) -> Vec<usize> {
        let mut budget = Budget::default();
        let send = |index| {
            budget.begin_send(5_000);
            budget.follow_link(LinkStats::default(), None);
            let room = budget.room();
            budget.spend(spend(index, room));
            room
        };
        (0..sends).map(send).collect()
    }

    #[test]
    fn a_burst_goes_at_once_and_leaves_room_in_every_later_send() {
        let rooms = rooms(50, |_, room| room);
        assert_eq!(rooms[..3], [2_475, 225, 225]);
        assert!(rooms.windows(SENDS).all(|second| second.iter().sum::<usize>() == 4_500));
    }

    #[test]
    fn what_the_link_has_resent_takes_room_for_a_second() {
        let mut budget = Budget::default();
        let rooms = [4_200; 10].map(|bytes_sent| {
            budget.begin_send(5_000);
            budget.follow_link(LinkStats { bytes_sent, ..LinkStats::default() }, Some(5_000));
            budget.room()
        });
        assert_eq!((&rooms[..9], rooms[9]), (&[750; 9][..], 2_475));
    }

    #[test]
    fn an_entity_larger_than_the_budget_is_repaid() {
        let rooms = rooms(50, |index, _| if index == 0 { 15_000 } else { 0 });
        assert_eq!(rooms[1..].iter().position(|&room| room > 0), Some(29));
    }
}
