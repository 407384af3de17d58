#include "platform/job.hpp"

#include "base/path_text.hpp"
#include "base/windows/api.hpp"
#include "platform/windows/file_time.hpp"

RECFN_NAMESPACE_BEGIN
namespace platform {
namespace {

// One for all folders, since it is held only for a moment.
HANDLE folders_mutex() noexcept {
  static const HANDLE mutex = ::CreateMutexW(nullptr, FALSE, L"recfn-folders");
  return mutex;
}

}  // namespace

std::optional<FileStamp> read_stamp(const std::string& path) {
  WIN32_FILE_ATTRIBUTE_DATA file{};
  // To ask about a pipe would connect to it.
  if (path.rfind(R"(\\.\)", 0) == 0 ||
      !::GetFileAttributesExW(base::to_utf16(path).c_str(), GetFileExInfoStandard, &file) ||
      (file.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0)
    return std::nullopt;
  return FileStamp{since_unix_epoch(file.ftLastWriteTime)};
}

void stamp(const std::string& path, std::string_view /*job*/) {
  const HANDLE file = ::CreateFileW(base::to_utf16(path).c_str(), FILE_WRITE_ATTRIBUTES,
                                    FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                    OPEN_EXISTING, 0, nullptr);
  if (file == INVALID_HANDLE_VALUE) return;
  FILETIME now;
  ::GetSystemTimePreciseAsFileTime(&now);
  ::SetFileTime(file, nullptr, nullptr, &now);
  ::CloseHandle(file);
}

FolderLock::FolderLock(const std::filesystem::path& /*folder*/) noexcept {
  ::WaitForSingleObject(folders_mutex(), 1000);
}

FolderLock::~FolderLock() { ::ReleaseMutex(folders_mutex()); }

}  // namespace platform
RECFN_NAMESPACE_END
