//! A map from handles, as quick as an array and about as small as its contents.

const PAGE: usize = 16;

type Page<T> = Box<[Option<T>; PAGE]>;

/// Handles only grow, so old pages empty out and are freed.
pub(super) struct PagedMap<T>(Vec<Option<Page<T>>>);

impl<T> Default for PagedMap<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> PagedMap<T> {
    #[inline]
    pub fn get(&self, handle: u32) -> Option<&T> {
        self.0.get(handle as usize / PAGE)?.as_ref()?[handle as usize % PAGE].as_ref()
    }

    /// The handle's place, whether or not it is filled. To empty it, use [`Self::remove`].
    #[inline]
    pub fn entry(&mut self, handle: u32) -> &mut Option<T> {
        let page = handle as usize / PAGE;
        if page >= self.0.len() {
            self.0.resize_with(page + 1, || None);
        }
        &mut self.0[page].get_or_insert_with(|| Box::new([None; PAGE]))[handle as usize % PAGE]
    }

    pub fn remove(&mut self, handle: u32) {
        let Some(place) = self.0.get_mut(handle as usize / PAGE) else { return };
        place.take_if(|page| {
            page[handle as usize % PAGE] = None;
            page.iter().all(Option::is_none)
        });
    }

    /// The entries in order of handle.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &T)> {
        let pages = self.0.iter().enumerate().filter_map(|(n, page)| Some((n, page.as_ref()?)));
        pages.flat_map(|(page, entries)| {
            let handles = (page * PAGE) as u32..;
            handles.zip(entries.iter()).filter_map(|(handle, it)| Some((handle, it.as_ref()?)))
        })
    }
}
