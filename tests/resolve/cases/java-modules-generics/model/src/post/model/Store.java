package post.model;

import java.util.List;

public abstract class Store<T> {
    public interface Visitor<V> {
        void visit(V item);
    }

    protected List<T> items;

    public void each(Visitor<T> visitor) {
    }
}
