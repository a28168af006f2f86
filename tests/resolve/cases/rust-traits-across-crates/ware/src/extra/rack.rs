use super::*;
use std::ops::Deref;

pub struct Rack<T>(pub Vec<T>);

impl<T> Deref for Rack<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl Mug {
    pub fn ring(&self) -> bool {
        true
    }
}
