//! A map from handles, nearly as quick as an array and not much larger than its contents.

use prefetch_index::prefetch_index;

const PAGE: usize = u64::BITS as usize;
/// A map starts fewer than this many pages before its first handle. On a vast map, a faction knows only its own part.
const PAGES_BEFORE_FIRST: usize = 256;

#[derive(Clone, Default)]
struct Page<T> {
    /// A bit for each entry that is filled. It lies outside the boxed array, so a miss reads no more
    /// memory.
    filled: u64,
    entries: Option<Box<[T; PAGE]>>,
}

/// Handles only grow, so old pages empty out. Their arrays and their places are reused, and the map stays as large as
/// what it holds.
#[derive(Clone, Default)]
pub(crate) struct PagedMap<T> {
    /// The number of the first of `pages`.
    first: usize,
    pages: Vec<Page<T>>,
    /// The earlier pages that are still in use, by number.
    old: Vec<(usize, Page<T>)>,
    spares: Vec<Box<[T; PAGE]>>,
}

#[inline]
fn locate(handle: u32) -> (usize, usize) {
    (handle as usize / PAGE, handle as usize % PAGE)
}

impl<T: Copy + Default> PagedMap<T> {
    #[inline]
    fn page(&self, number: usize) -> Option<&Page<T>> {
        match number.checked_sub(self.first) {
            Some(place) => self.pages.get(place),
            None => Some(&self.old[self.old_place(number).ok()?].1),
        }
    }

    #[inline(never)]
    fn old_place(&self, number: usize) -> Result<usize, usize> {
        self.old.binary_search_by_key(&number, |it| it.0)
    }

    /// The page of this number, made if need be, and the spare arrays.
    #[inline]
    fn page_mut(&mut self, number: usize) -> (&mut Page<T>, &mut Vec<Box<[T; PAGE]>>) {
        if self.page(number).is_none() {
            self.add_page(number);
        }
        let page = match number.checked_sub(self.first) {
            Some(place) => &mut self.pages[place],
            None => {
                let (Ok(place) | Err(place)) = self.old_place(number);
                &mut self.old[place].1
            }
        };
        (page, &mut self.spares)
    }

    #[cold]
    fn add_page(&mut self, number: usize) {
        if self.pages.is_empty() {
            self.first = number - number % PAGES_BEFORE_FIRST;
        }
        if number < self.first {
            let (Ok(place) | Err(place)) = self.old_place(number);
            return self.old.insert(place, (number, Page::default()));
        }
        let half = self.pages.len() / 2;
        if number == self.first + self.pages.capacity()
            && 2 * self.pages[..half].iter().filter(|it| it.filled != 0).count() <= half
        {
            self.old.retain(|it| it.1.filled != 0);
            self.old
                .extend((self.first..).zip(self.pages.drain(..half)).filter(|it| it.1.filled != 0));
            self.first += half;
        }
        self.pages.resize_with(number - self.first + 1, Page::default);
    }

    #[inline]
    pub fn get(&self, handle: u32) -> Option<&T> {
        let (page, offset) = locate(handle);
        let page = self.page(page).filter(|page| page.filled >> offset & 1 == 1)?;
        Some(&page.entries.as_ref()?[offset])
    }

    /// Prefetches the handle's entry, whether or not it is filled.
    #[inline]
    pub fn prefetch(&self, handle: u32) {
        let (page, offset) = locate(handle);
        if let Some(entries) = self.page(page).and_then(|page| page.entries.as_deref()) {
            prefetch_index(entries, offset);
        }
    }

    #[inline]
    pub fn insert(&mut self, handle: u32, value: T) {
        let (page, offset) = locate(handle);
        let (page, spares) = self.page_mut(page);
        page.filled |= 1 << offset;
        page.entries.get_or_insert_with(|| spares.pop().unwrap_or_else(Self::new_page))[offset] =
            value;
    }

    #[cold]
    fn new_page() -> Box<[T; PAGE]> {
        Box::new([T::default(); PAGE])
    }

    #[inline]
    pub fn remove(&mut self, handle: u32) {
        let (page, offset) = locate(handle);
        if self.page(page).is_none() {
            return;
        }
        let (page, spares) = self.page_mut(page);
        page.filled &= !(1 << offset);
        if page.filled == 0 {
            spares.extend(page.entries.take());
        }
    }

    pub fn len(&self) -> usize {
        let pages = self.old.iter().map(|it| &it.1).chain(&self.pages);
        pages.map(|page| page.filled.count_ones() as usize).sum()
    }

    /// The entries in order of handle.
    pub fn iter(&self) -> Iter<'_, T> {
        Iter { map: self, next_page: 0, first: 0, filled: 0, entries: &[] }
    }
}

/// A map's entries. It is written out, because a chain of adapters is compiled anew by each of its many users.
pub(crate) struct Iter<'a, T> {
    map: &'a PagedMap<T>,
    /// Counts through the old pages, and then the others.
    next_page: usize,
    /// The present page's first handle, and those of its entries that are still to come.
    first: usize,
    filled: u64,
    entries: &'a [T],
}

impl<T> Iter<'_, T> {
    /// Moves to the next page that has an entry.
    #[inline(never)]
    fn turn_page(&mut self) -> Option<()> {
        let PagedMap { first, pages, old, .. } = self.map;
        while self.filled == 0 {
            let (number, page) = match self.next_page.checked_sub(old.len()) {
                None => (old[self.next_page].0, &old[self.next_page].1),
                Some(place) => (first + place, pages.get(place)?),
            };
            self.next_page += 1;
            if let Some(entries) = &page.entries {
                (self.first, self.filled, self.entries) = (number * PAGE, page.filled, &**entries);
            }
        }
        Some(())
    }
}

impl<'a, T> Iterator for Iter<'a, T> {
    type Item = (u32, &'a T);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        if self.filled == 0 {
            self.turn_page()?;
        }
        let offset = self.filled.trailing_zeros() as usize;
        self.filled &= self.filled - 1;
        Some(((self.first + offset) as u32, &self.entries[offset]))
    }
}

#[test]
fn it_holds_what_a_tree_holds_in_room_that_does_not_grow() {
    let mut dice = crate::num::Seed::from(1).dice(crate::num::Tick(0), "pages", 0_u64);
    let (mut map, mut tree) = (PagedMap::default(), std::collections::BTreeMap::new());
    for handle in 0..100_000_u32 {
        // Most entries are soon gone. A few stay, and a few come back as a rollback brings them.
        let (gone, back) = (handle.wrapping_sub(100), dice.below(u64::from(handle) + 1) as u32);
        for added in [handle].into_iter().chain((handle % 9_000 == 0).then_some(back)) {
            map.insert(added, handle);
            tree.insert(added, handle);
        }
        if gone % 7_000 != 0 {
            map.remove(gone);
            tree.remove(&gone);
        }
        assert_eq!(map.get(back), tree.get(&back));
    }
    assert!(map.iter().eq(tree.iter().map(|(&handle, it)| (handle, it))));
    assert_eq!(map.len(), tree.len());
    assert!(map.pages.capacity() <= 8 && map.old.len() <= 27, "{}", map.pages.capacity());
}

#[test]
fn it_has_no_pages_far_before_its_handles() {
    let (mut map, handles) = (PagedMap::default(), 880_000..901_000);
    handles.clone().rev().for_each(|it| map.insert(it, it));
    assert!(map.iter().map(|(handle, &it)| (handle, it)).eq(handles.map(|it| (it, it))));
    assert!(map.pages.len() + map.old.len() < 400);
}
