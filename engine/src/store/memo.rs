//! Remembers results that depend only on immutable objects.

use std::hash::Hash;
use std::sync::Arc;

use quick_cache::sync::Cache;
use quick_cache::{OptionsBuilder, Weighter};

use crate::model::error::Result;

/// The capacity is counted in entries of trees or of lists.
const CAPACITY: u64 = 100_000;

pub struct Memo<Key, Value>(Cache<Key, (Arc<Value>, u64), ByLength>);

#[derive(Clone)]
struct ByLength;

impl<Key, Value> Weighter<Key, (Value, u64)> for ByLength {
    /// The cache refuses what outweighs it, and the longest results are the dearest to work out again.
    fn weight(&self, _key: &Key, (_, length): &(Value, u64)) -> u64 {
        (1 + length).min(CAPACITY / 4)
    }
}

impl<Key: Clone + Eq + Hash, Value> Default for Memo<Key, Value> {
    fn default() -> Self {
        let options = OptionsBuilder::new().shards(1).estimated_items_capacity(256).weight_capacity(CAPACITY).build();
        Self(Cache::with_options(options.expect("valid options"), ByLength, Default::default(), Default::default()))
    }
}

impl<Key: Clone + Eq + Hash, Value> Memo<Key, Value> {
    pub fn get_or_try(
        &self,
        key: Key,
        length: impl FnOnce(&Value) -> usize,
        compute: impl FnOnce() -> Result<Value>,
    ) -> Result<Arc<Value>> {
        let compute =
            || compute().map(|value| (length(&value) as u64, Arc::new(value))).map(|(length, value)| (value, length));
        self.0.get_or_insert_with(&key, compute).map(|(value, _)| value)
    }
}
