//! Gives equal things the same small number.

use std::hash::Hash;

use rustc_hash::FxHashMap;

pub struct Interner<T> {
    items: Vec<T>,
    pub(super) numbers: FxHashMap<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self {
            items: Vec::new(),
            numbers: FxHashMap::default(),
        }
    }
}

impl<T: Copy + Eq + Hash> Interner<T> {
    pub fn intern(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() as u32 - 1
        })
    }

    pub fn get(&self, number: u32) -> T {
        self.items[number as usize]
    }
}
