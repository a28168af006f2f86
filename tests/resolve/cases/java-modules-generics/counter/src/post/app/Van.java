package post.app;

class Van {
    void load(post.model.Parcel parcel) {
    }
}
