#include "zoo/animal.hpp"
#include "zoo/pen.hpp"
using namespace zoo;
void Animal::feed(int grams) {}
void Animal::feed(const char *treat) {}
void Otter::feed(int grams) { Animal::feed(grams); }
void zoo::clean(Pen &pen) {}
