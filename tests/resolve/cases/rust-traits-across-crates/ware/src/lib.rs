#[macro_use]
mod macros;
mod pots;
#[path = "extra/rack.rs"]
mod shelf;

pub use pots::*;
pub use shelf::Rack;

pub trait Fire {
    fn fire(&self) -> Cup;
    fn twice(&self) -> Cup {
        self.fire()
    }
}

#[cfg(feature = "gas")]
pub fn fuel() {}
#[cfg(not(feature = "gas"))]
pub fn fuel() {}
