use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::model::error::Result;

/// Remembers results that depend only on immutable objects, and starts afresh when they weigh too much.
pub struct Memo<Key, Value> {
    capacity: usize,
    held: Mutex<(HashMap<Key, Arc<Value>>, usize)>,
}

impl<Key: Eq + Hash, Value> Memo<Key, Value> {
    pub fn holding(capacity: usize) -> Self {
        Self { capacity, held: Mutex::new((HashMap::new(), 0)) }
    }

    pub fn get_or_try(
        &self,
        key: Key,
        weigh: impl FnOnce(&Value) -> usize,
        compute: impl FnOnce() -> Result<Value>,
    ) -> Result<Arc<Value>> {
        if let Some(value) = self.held.lock().0.get(&key) {
            return Ok(value.clone());
        }
        let value = Arc::new(compute()?);
        let (values, weight) = &mut *self.held.lock();
        if *weight > self.capacity {
            (*values, *weight) = (HashMap::new(), 0);
        }
        *weight += 1 + weigh(&value);
        values.insert(key, value.clone());
        Ok(value)
    }
}
