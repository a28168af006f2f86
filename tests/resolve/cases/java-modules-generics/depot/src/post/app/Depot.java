package post.app;

import static post.model.Parcel.of;

import post.model.*;

class Depot extends Store<Parcel> {
    void dispatch(Van van) {
        van.load(of(250));
        van.load(of("tea").label());
        each(parcel -> parcel.label());
        items.stream().map(Parcel::label).forEach(label -> label.print());
    }
}
