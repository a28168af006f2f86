package http

import self "net/http"

type Handler interface{ ServeHTTP(ResponseWriter, *self.Request) }
type Flusher interface{ Flush() }

type ResponseWriter interface {
	Header() self.Header
	Write([]byte) (int, error)
	WriteHeader(int)
}
