#define ZOO_BEGIN_NAMESPACE namespace zoo {
#define ZOO_END_NAMESPACE }
