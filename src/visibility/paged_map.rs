//! A map from handles, nearly as quick as an array and not much larger than its contents.

use prefetch_index::prefetch_index;

use crate::ecs::ones;

const PAGE: usize = u64::BITS as usize;

#[derive(Clone)]
struct Page<T> {
    /// A bit for each entry that is filled. It lies outside the boxed array, so a miss reads no more
    /// memory.
    filled: u64,
    entries: Option<Box<[T; PAGE]>>,
}

/// The pages, and a pool of spare arrays. Handles only grow, so old pages empty out and their arrays are
/// reused.
#[derive(Clone, Default)]
pub(crate) struct PagedMap<T>(Vec<Page<T>>, Vec<Box<[T; PAGE]>>);

#[inline]
fn locate(handle: u32) -> (usize, usize) {
    (handle as usize / PAGE, handle as usize % PAGE)
}

impl<T: Copy + Default> PagedMap<T> {
    #[inline]
    pub fn get(&self, handle: u32) -> Option<&T> {
        let (page, offset) = locate(handle);
        let page = self.0.get(page).filter(|page| page.filled >> offset & 1 == 1)?;
        Some(&page.entries.as_ref()?[offset])
    }

    /// Prefetches the handle's entry, whether or not it is filled.
    #[inline]
    pub fn prefetch(&self, handle: u32) {
        let (page, offset) = locate(handle);
        if let Some(entries) = self.0.get(page).and_then(|page| page.entries.as_deref()) {
            prefetch_index(entries, offset);
        }
    }

    #[inline]
    pub fn insert(&mut self, handle: u32, value: T) {
        let (page, offset) = locate(handle);
        if page >= self.0.len() {
            self.0.resize_with(page + 1, || Page { filled: 0, entries: None });
        }
        let page = &mut self.0[page];
        page.filled |= 1 << offset;
        page.entries.get_or_insert_with(|| self.1.pop().unwrap_or_else(Self::new_page))[offset] =
            value;
    }

    #[cold]
    fn new_page() -> Box<[T; PAGE]> {
        Box::new([T::default(); PAGE])
    }

    #[inline]
    pub fn remove(&mut self, handle: u32) {
        let (page, offset) = locate(handle);
        let Some(page) = self.0.get_mut(page) else { return };
        page.filled &= !(1 << offset);
        if page.filled == 0 {
            self.1.extend(page.entries.take());
        }
    }

    pub fn len(&self) -> usize {
        self.0.iter().map(|page| page.filled.count_ones() as usize).sum()
    }

    /// The entries in order of handle.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let pages = self.0.iter().enumerate();
        let pages =
            pages.filter_map(|(index, it)| Some((index * PAGE, it.filled, it.entries.as_ref()?)));
        pages.flat_map(|(first, filled, entries)| {
            ones(filled).map(move |offset| ((first + offset) as u32, &entries[offset]))
        })
    }
}
