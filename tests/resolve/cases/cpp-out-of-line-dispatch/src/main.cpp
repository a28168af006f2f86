#include "zoo/animal.hpp"
#include "zoo/pen.hpp"
int main() {
    zoo::Pen pen;
    for (auto animal : pen.animals) animal->feed(20);
    pen.animals[0]->feed("fish");
    clean(pen);
}
