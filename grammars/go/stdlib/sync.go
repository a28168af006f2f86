package sync

type Locker interface {
	Lock()
	Unlock()
}

type Mutex struct{ Locker }

func (Mutex) TryLock() bool

type RWMutex struct{ Mutex }

func (RWMutex) RLock()
func (RWMutex) RUnlock()
func (RWMutex) TryRLock() bool
func (RWMutex) RLocker() Locker

func OnceValue[T any](func() T) func() T
func OnceValues[A, B any](func() (A, B)) func() (A, B)
