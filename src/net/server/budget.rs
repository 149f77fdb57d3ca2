//! How many bytes a client may be sent now, so that no second goes over its budget.

use super::SENDS_PER_SECOND;

const SENDS: usize = SENDS_PER_SECOND as usize;

/// The bytes sent in the last second. A burst may use what quiet sends have left, so that it need not
/// trickle out. Half of every later send's share is reserved for whatever is urgent then.
#[derive(Default)]
pub(super) struct Budget {
    /// The bytes of each send, from the current one backwards.
    spent: [usize; SENDS],
    limit: usize,
}

impl Budget {
    pub fn begin_send(&mut self, bytes_per_second: u32) {
        // A tenth is left for overshoots, acknowledgements and resends.
        self.limit = bytes_per_second as usize / 10 * 9;
        let debt = self.spent.iter().sum::<usize>().saturating_sub(self.limit);
        self.spent.rotate_right(1);
        self.spent[0] = self.spent[0].min(debt);
    }

    pub fn room(&self) -> usize {
        let kept_back = self.limit / SENDS / 2;
        let earlier: usize = self.spent[1..].iter().map(|&spent| spent.max(kept_back)).sum();
        self.limit.saturating_sub(earlier + self.spent[0])
    }

    pub fn spend(&mut self, bytes: usize) {
        self.spent[0] += bytes;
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
    fn an_entity_larger_than_the_budget_is_repaid() {
        let rooms = rooms(50, |index, _| if index == 0 { 15_000 } else { 0 });
        assert_eq!(rooms[1..].iter().position(|&room| room > 0), Some(29));
    }
}
