namespace zoo {
class Animal {
public:
    virtual void feed(int grams);
    void feed(const char *treat);
};
struct Otter : Animal { void feed(int grams) override; };
}
