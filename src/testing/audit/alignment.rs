//! Pairing up the runs of two traces of one tick.

use std::collections::HashSet;
use std::hash::Hash;

/// Aligns two lists as a diff does, pairing as many equal items as possible. Each entry of the result has
/// an item's index in each list, or `None` for the list that lacks it.
pub(super) fn align<T: Eq + Hash>(lists: [&[T]; 2]) -> Vec<[Option<usize>; 2]> {
    let (mut all, mut next) = (Vec::new(), [0, 0]);
    let ends = lists.map(<[T]>::len);
    for pair in common_subsequence(lists).into_iter().chain([ends]) {
        all.extend((next[0]..pair[0]).map(|it| [Some(it), None]));
        all.extend((next[1]..pair[1]).map(|it| [None, Some(it)]));
        all.extend((pair != ends).then(|| pair.map(Some)));
        next = pair.map(|it| it + 1);
    }
    all
}

/// The index in each list of every item of a longest common subsequence.
fn common_subsequence<T: Eq + Hash>(lists: [&[T]; 2]) -> Vec<[usize; 2]> {
    // The table is quadratic, so it leaves out the shared start and what only one list has.
    let start = lists[0].iter().zip(lists[1]).take_while(|(one, other)| one == other).count();
    let [left, right] = [0, 1].map(|side| {
        let others = HashSet::<_>::from_iter(&lists[1 - side][start..]);
        Vec::from_iter((start..lists[side].len()).filter(|&it| others.contains(&lists[side][it])))
    });
    let is_equal = |row: usize, column: usize| lists[0][left[row]] == lists[1][right[column]];
    let mut longest = vec![vec![0_u32; right.len() + 1]; left.len() + 1];
    for row in (0..left.len()).rev() {
        for column in (0..right.len()).rev() {
            longest[row][column] = match is_equal(row, column) {
                true => longest[row + 1][column + 1] + 1,
                false => longest[row + 1][column].max(longest[row][column + 1]),
            };
        }
    }
    let (mut pairs, mut row, mut column) = (Vec::from_iter((0..start).map(|it| [it; 2])), 0, 0);
    while row < left.len() && column < right.len() {
        if is_equal(row, column) {
            pairs.push([left[row], right[column]]);
            (row, column) = (row + 1, column + 1);
        } else if longest[row + 1][column] >= longest[row][column + 1] {
            row += 1;
        } else {
            column += 1;
        }
    }
    pairs
}

#[test]
fn a_repeat_of_a_later_item_does_not_unpair_those_between() {
    let lists = [&b"sabcx"[..], b"sxyabcx"];
    let text = |pair: &[Option<usize>; 2]| match *pair {
        [Some(place), Some(_)] => char::from(lists[0][place]),
        [Some(_), None] => '-',
        _ => '+',
    };
    assert_eq!(String::from_iter(align(lists).iter().map(text)), "s++abcx");
    assert_eq!(align([&[1], &[2]]), [[Some(0), None], [None, Some(0)]]);
}
