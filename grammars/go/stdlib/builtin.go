// The files here describe two things: generic code that carries a workspace's types through the standard library, and
// types that are often embedded. A type that is described lists all its members. Any other name is simply external.
package builtin

type error interface{ Error() string }
