package api

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"stampede/internal/server/access"
	"stampede/internal/server/analyst"
	"stampede/internal/view/pagedata"
	"stampede/internal/view/pages"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// handler holds what every route needs. It has no way to the archive but the guard.
type handler struct {
	guard   *access.Guard
	links   pagedata.Links
	logger  *slog.Logger
	options Options
	address *net.TCPAddr
}

func newHandler(guard *access.Guard, o Options, address *net.TCPAddr, logger *slog.Logger) http.Handler {
	h := &handler{guard, pagedata.Links{Prefix: o.prefix()}, logger, o, address}
	return http.MaxBytesHandler(secureHeaders(h.checkHost(h.underPrefix(h.identify(h.routes())))), largestForm)
}

func (h *handler) routes() chi.Router {
	router := chi.NewRouter()
	router.Use(middleware.GetHead)
	router.NotFound(func(w http.ResponseWriter, r *http.Request) {
		h.refuse(w, r, problem(http.StatusNotFound, "there is nothing at this address; %s lists the routes", h.links.To("/docs")))
	})
	router.MethodNotAllowed(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Allow", "GET, HEAD")
		h.refuse(w, r, problem(http.StatusMethodNotAllowed, "this address is read-only, so use GET"))
	})
	router.Get("/healthz", h.health)
	router.Get("/assets/{name}", h.asset)
	router.Get("/metrics", h.metrics)
	h.routeForms(router)
	h.routePages(router, h.routeREST(router))
	return router
}

// policy lets a page use this server's own script, style sheet and routes, and nothing else.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

func secureHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// underPrefix hides the prefix from the routes.
func (h *handler) underPrefix(next http.Handler) http.Handler {
	prefix := h.options.prefix()
	stripped := http.StripPrefix(prefix, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, prefix+"/"):
			stripped.ServeHTTP(w, r)
		case r.URL.Path == prefix:
			http.Redirect(w, r, prefix+"/", http.StatusFound)
		default:
			h.refuse(w, r, problem(http.StatusNotFound, "the server is under %s/, and a proxy must keep that in the path", prefix))
		}
	})
}

func (h *handler) health(w http.ResponseWriter, r *http.Request) {
	if err := h.guard.Ping(r.Context()); err != nil {
		h.refuse(w, r, h.explain(r.Context(), err))
		return
	}
	if trouble := h.guard.StorageTrouble(); trouble != "" {
		h.refuse(w, r, problem(http.StatusServiceUnavailable, "%s", trouble))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintln(w, `{"status":"ok"}`)
}

func (h *handler) asset(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=86400") // their addresses change with their content
	http.ServeFileFS(w, r, pages.Assets(), chi.URLParam(r, "name"))
}

func newRegistry(service *analyst.Service) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(service.Collector(), collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

func (h *handler) metrics(w http.ResponseWriter, r *http.Request) {
	registry, err := h.guard.Metrics(r.Context())
	if err != nil {
		h.refuse(w, r, h.explain(r.Context(), err))
		return
	}
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(h.logger.Handler(), slog.LevelWarn),
	}).ServeHTTP(w, r)
}
