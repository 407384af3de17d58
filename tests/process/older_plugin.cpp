// Stands for a plugin that was built with release 1.0: it has the symbol that all its guards read.
namespace recfn::v1::detail {

__attribute__((visibility("default"))) unsigned long global_word = 0;

}  // namespace recfn::v1::detail
