// A library that can only be loaded while there is static TLS to spare.
__attribute__((tls_model("initial-exec"))) static thread_local long long filler;

extern "C" long long* filler_address() { return &filler; }
