pub struct Vase;

impl Vase {
    pub fn ring(&self) {}
}

impl ware::Fire for Vase {
    fn fire(&self) -> ware::Cup {
        ware::Cup
    }
}
