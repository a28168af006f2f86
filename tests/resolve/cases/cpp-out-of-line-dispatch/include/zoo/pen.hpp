#include <vector>
#include "config.hpp"
ZOO_BEGIN_NAMESPACE
class Animal;
struct Pen { std::vector<Animal *> animals; };
void clean(Pen &pen);
ZOO_END_NAMESPACE
