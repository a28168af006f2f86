mod vase;

use vase::Vase;
use ware::{Fire as _, Jug, Rack};

fn show(jugs: Rack<Jug>, vase: Vase) {
    ware::fuel();
    let cups: Vec<_> = jugs.iter().map(|jug| jug.fire()).collect();
    assert!(cups[0].ring());
    vase.fire();
    vase.twice();
}

fn main() {}
