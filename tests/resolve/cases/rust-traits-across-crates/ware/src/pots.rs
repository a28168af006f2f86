use crate::Fire;

pub struct Cup;
pub struct Jug;
pub type Mug = Cup;

fired!(Jug);
