#include "base/atomic_file.hpp"

#include <fcntl.h>
#include <io.h>
#include <process.h>
#include <sys/stat.h>

#include <cerrno>
#include <ctime>
#include <system_error>

#include "base/windows/api.hpp"

RECFN_BASE_BEGIN
namespace {

constexpr int for_writing = _O_WRONLY | _O_BINARY | _O_NOINHERIT;

HANDLE handle_of(const Descriptor& file) noexcept {
  return reinterpret_cast<HANDLE>(::_get_osfhandle(file.get()));
}

// Where any links lead, or nothing.
std::filesystem::path final_path_of(const Descriptor& file) {
  std::wstring name(::GetFinalPathNameByHandleW(handle_of(file), nullptr, 0, 0), L'\0');
  const auto room = static_cast<DWORD>(name.size());
  name.resize(::GetFinalPathNameByHandleW(handle_of(file), name.data(), room, 0));
  return name.size() < room ? name : L"";
}

}  // namespace

bool names_descriptor(const std::filesystem::path&) { return false; }

int why_not_writable(const std::filesystem::path& path) {
  return ::_waccess(folder_of(path).c_str(), 0) == 0 ? 0 : errno;
}

void AtomicFile::open(const std::filesystem::path& path) {
  std::error_code unknown;
  if (std::filesystem::is_directory(path, unknown)) fail(EISDIR);
  target_ = path;
  const bool exists = file_.adopt(::_wopen(path.c_str(), for_writing));
  if (exists && ::GetFileType(handle_of(file_)) != FILE_TYPE_DISK) return;
  if (exists && (::GetFileAttributesW(path.c_str()) & FILE_ATTRIBUTE_REPARSE_POINT) != 0) {
    if (std::filesystem::path real = final_path_of(file_); !real.empty()) target_ = real;
  }
  file_.close();
  const auto create = [](const std::filesystem::path& name) {
    return ::_wopen(name.c_str(), for_writing | _O_CREAT | _O_EXCL, _S_IREAD | _S_IWRITE);
  };
  if (open_hidden(::_getpid(), create)) return;
  if (!exists || errno != EACCES || !file_.adopt(::_wopen(path.c_str(), for_writing | _O_TRUNC)))
    fail(errno);
}

void AtomicFile::remove_stale_hidden_files() const {
  const std::filesystem::path folder = folder_of(target_);
  _wfinddata64_t file{};
  const std::intptr_t search =
      ::_wfindfirst64((folder / (std::string(hidden_prefix) + "*" + hidden_suffix)).c_str(), &file);
  if (search == -1) return;
  do {
    if (file.time_write < std::time(nullptr) - seconds_until_stale)
      ::_wunlink((folder / file.name).c_str());
  } while (::_wfindnext64(search, &file) == 0);
  ::_findclose(search);
}

void AtomicFile::sync() {
  if (replaces_ && !synced_ && ::_commit(file_.get()) != 0) fail(errno);
  synced_ = true;
}

void AtomicFile::commit() {
  sync();
  if (const int error = file_.close()) fail(error);
  if (replaces_) replace_target();
}

// A file cannot be replaced while it is open, as it may be for a moment to a reader or a scanner.
void AtomicFile::replace_target() {
  for (int tries = 0; tries < 50; ++tries) {
    if (::MoveFileExW(hidden_name_.c_str(), target_.c_str(), MOVEFILE_REPLACE_EXISTING))
      return hidden_name_.clear();
    const DWORD error = ::GetLastError();
    if (error != ERROR_ACCESS_DENIED && error != ERROR_SHARING_VIOLATION)
      throw std::system_error(static_cast<int>(error), std::system_category(), complaint_);
    ::Sleep(10);
  }
  fail(EACCES);
}

RECFN_BASE_END
