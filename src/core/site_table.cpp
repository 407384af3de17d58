#include "core/site_table.hpp"

#include <recfn/limits.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <functional>
#include <new>
#include <utility>

#include "base/atomic_access.hpp"
#include "base/site_name.hpp"
#include "core/failures.hpp"
#include "platform/memory.hpp"

RECFN_NAMESPACE_BEGIN
namespace detail {
namespace {

struct SiteNode {
  SiteInfo info;
  std::uint32_t id = 0;
  const SiteNode* next = nullptr;
};

struct alignas(SiteNode) ArenaBlock {
  std::size_t capacity;
  std::atomic<std::size_t> used;
};

constexpr std::size_t bucket_count = 4096;
constexpr std::size_t block_bytes = std::size_t{64} << 10;

std::atomic<const SiteNode*> buckets[bucket_count];
std::atomic<const SiteNode*> nodes_by_id[limits::sites];
std::atomic<std::uint32_t> last_site_id{0};
std::atomic<ArenaBlock*> arena{nullptr};

char* allocate_for_good(std::size_t bytes) noexcept {
  bytes = (bytes + alignof(SiteNode) - 1) / alignof(SiteNode) * alignof(SiteNode);
  if (ArenaBlock* block = arena.load()) {
    const std::size_t offset = block->used.fetch_add(bytes);
    if (offset + bytes <= block->capacity) return reinterpret_cast<char*>(block) + offset;
  }
  const std::size_t used = sizeof(ArenaBlock) + bytes;
  const std::size_t capacity = std::max(used, block_bytes);
  void* pages = platform::allocate_pages(capacity);
  if (pages == nullptr) return nullptr;
  // Of threads that get here together the last one wins; the others' spare pages stay untouched.
  arena.store(new (pages) ArenaBlock{capacity, {used}});
  return static_cast<char*>(pages) + sizeof(ArenaBlock);
}

SiteNode* copy_site(const SiteInfo& info) noexcept {
  const auto texts = [](SiteInfo& of) {
    return std::array<std::string_view*, 5>{&of.name, &of.category, &of.location.file,
                                            &of.location.function, &of.signature};
  };
  SiteInfo copy = info;
  std::size_t bytes = sizeof(SiteNode);
  for (const std::string_view* text : texts(copy)) bytes += text->size() + 1;
  char* room = allocate_for_good(bytes);
  if (room == nullptr) return nullptr;

  char* cursor = room + sizeof(SiteNode);
  for (std::string_view* text : texts(copy)) {
    *text = {cursor, text->copy(cursor, text->size())};
    cursor += text->size() + 1;
  }
  return new (room) SiteNode{copy};
}

// Takes the last part of a path that no ".." undoes.
std::string_view take_last_part(std::string_view& path) noexcept {
  for (int undone = 0; !path.empty();) {
    const std::string_view part = base::file_name_of(path);
    path.remove_suffix(std::min(part.size() + 1, path.size()));
    if (part == "..") ++undone;
    if (!part.empty() && part != "." && part != ".." && undone-- == 0) return part;
  }
  return {};
}

// Each file that includes a header may spell its path differently.
bool same_path(std::string_view a, std::string_view b) noexcept {
  while (a != b) {
    if (take_last_part(a) != take_last_part(b)) return false;
  }
  return true;
}

bool same_site(const SiteInfo& a, const SiteInfo& b) noexcept {
  return a.location.line == b.location.line && a.kind == b.kind &&
         a.dynamic_name == b.dynamic_name && a.name == b.name && a.category == b.category &&
         a.location.function == b.location.function &&
         same_path(a.location.file, b.location.file) &&
         a.named_by_function == b.named_by_function && a.ends_with_block == b.ends_with_block &&
         a.from_torch == b.from_torch && a.signature == b.signature;
}

std::uint32_t find_in_chain(const SiteNode* node, const SiteInfo& info) noexcept {
  while (node != nullptr && !same_site(node->info, info)) node = node->next;
  return node != nullptr ? node->id : 0;
}

std::uint32_t intern(const SiteInfo& info) noexcept {
  const std::hash<std::string_view> hash;
  auto& bucket = buckets[(hash(info.name) + 3 * hash(info.category) + 7 * hash(info.signature) +
                          5 * hash(base::file_name_of(info.location.file)) + info.location.line) %
                         bucket_count];
  const SiteNode* head = bucket.load();
  if (const std::uint32_t id = find_in_chain(head, info)) return id;

  SiteNode* node = site_id_bound() < limits::sites ? copy_site(info) : nullptr;
  if (node == nullptr) return 0;
  node->id = last_site_id.fetch_add(1) + 1;
  if (node->id >= limits::sites) return 0;
  nodes_by_id[node->id].store(node);

  node->next = head;
  while (!bucket.compare_exchange_weak(node->next, node)) {
    // If another thread was first with this very site, our id simply stays unused.
    if (const std::uint32_t id = find_in_chain(node->next, info)) return id;
  }
  return node->id;
}

}  // namespace

bool enrol_site(recfn_site& site, const char* function, bool from_torch) noexcept {
  if (function == nullptr) function = "";
  const std::string_view given(site.name, site.name_size);
  SiteInfo info{given,
                {site.category, site.category_size},
                {site.file ? site.file : "", function, site.line}};
  info.kind = static_cast<Kind>(site.kind);
  info.dynamic_name = site.naming == RECFN_NAMED_BY_CALL;
  info.named_by_function = site.naming == RECFN_NAMED_BY_FUNCTION;
  info.ends_with_block = site.ends_with_block != 0;
  info.from_torch = from_torch;
  if (info.named_by_function) info.signature = std::exchange(info.name, function);
  const auto id = static_cast<std::int32_t>(intern(info));
  if (id == 0) note(Failure::no_site);
  if (id != 0) base::store<base::release>(site.key, site.kind == RECFN_KIND_SCOPE ? id : -id);
  return id != 0;
}

std::uint32_t site_id_bound() noexcept {
  return std::min<std::uint32_t>(last_site_id.load() + 1, limits::sites);
}

const SiteInfo* find_site(std::uint32_t id) noexcept {
  const SiteNode* node = id < limits::sites ? nodes_by_id[id].load() : nullptr;
  return node != nullptr ? &node->info : nullptr;
}

}  // namespace detail

const SiteInfo& site_info(std::uint32_t site_id) noexcept {
  static constexpr SiteInfo unknown{"",    "",    {"", "", 0}, Kind::scope, false,
                                    false, false, false,       ""};
  const SiteInfo* info = detail::find_site(site_id);
  return info != nullptr ? *info : unknown;
}

RECFN_NAMESPACE_END

recfn_site* recfn_copy_site(const recfn_site* site) noexcept {
  const std::string_view texts[] = {{site->name, site->name_size},
                                    {site->category, site->category_size},
                                    site->file != nullptr ? site->file : ""};
  void* memory =
      std::calloc(sizeof(recfn_site) + texts[0].size() + texts[1].size() + texts[2].size() + 1, 1);
  if (memory == nullptr) return nullptr;
  auto* copy = new (memory) recfn_site(*site);
  char* cursor = reinterpret_cast<char*>(copy + 1);
  const char** places[] = {&copy->name, &copy->category, &copy->file};
  for (int i = 0; i < 3; ++i) {
    *places[i] = cursor;
    cursor += texts[i].copy(cursor, texts[i].size());
  }
  return copy;
}

void recfn_free_site(recfn_site* site) noexcept { std::free(site); }
