macro_rules! fired {
    ($($pot:ty),*) => {$(
        impl Fire for $pot {
            fn fire(&self) -> $crate::Cup {
                $crate::Cup
            }
        }
    )*};
}
