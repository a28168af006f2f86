package post.app;

class Van {
    void load(Object anything) {
    }

    void load(post.model.Parcel parcel) {
    }
}
