package post.model;

public class Parcel {
    public static Parcel of(int grams) {
        return new Parcel();
    }

    public static Parcel of(String contents) {
        return new Parcel();
    }

    public Label label() {
        return new Label();
    }

    public static class Label {
        public void print() {
        }
    }
}
