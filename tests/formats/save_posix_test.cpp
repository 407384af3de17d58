// Saving to links, pipes and descriptors, and when the system refuses.
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <atomic>
#include <cerrno>
#include <thread>

#include "formats/saving.hpp"

namespace {

std::atomic<int> fsync_error{0};
std::atomic<off_t> size_at_fsync{-1};

}  // namespace

// Stands in for the system's.
extern "C" int fsync(int descriptor) {
  struct stat file {};
  size_at_fsync = fstat(descriptor, &file) == 0 ? file.st_size : -1;
  errno = fsync_error;
  return fsync_error != 0 ? -1 : 0;
}

namespace save_tests {
namespace {

TEST_F(Save, AnOlderFileSurvivesAFullDisk) {
  for (const char* name : trace_files) std::ofstream(folder / name) << "older";

  // A limit on file size fails a write part of the way through, as a full disk does. Its signal
  // would kill this program.
  rlimit usual{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit small{100, usual.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &small), 0);
  std::vector<std::error_code> errors;
  for (const char* name : trace_files) {
    save(random_run(1, 300), folder / name, errors.emplace_back());
  }
  setrlimit(RLIMIT_FSIZE, &usual);

  for (const std::error_code& error : errors) EXPECT_EQ(error, std::errc::file_too_large);
  for (const char* name : trace_files) EXPECT_EQ(read(name), "older");
  EXPECT_EQ(file_count(), 5);
}

TEST_F(Save, AnOlderFileStaysUntilAllOfTheNewOneIsOnTheDisk) {
  std::ofstream(folder / "t.json") << "older";
  std::error_code error;
  fsync_error = ENOSPC;
  save(small_run(), folder / "t.json", error);
  EXPECT_EQ(error, std::errc::no_space_on_device);
  EXPECT_EQ(read("t.json"), "older");
  EXPECT_EQ(file_count(), 1);

  fsync_error = EINVAL;  // From a file system that cannot sync.
  save(small_run(), folder / "t.json", error);
  fsync_error = 0;
  EXPECT_FALSE(error);
  EXPECT_EQ(static_cast<std::size_t>(size_at_fsync.load()), read("t.json").size());
}

TEST_F(Save, AddsToAnOpenDescriptorAndDoesNotReplaceItsFile) {
  const int log = creat((folder / "log").c_str(), 0600);
  fs::create_symlink("/dev/fd/" + std::to_string(log), folder / "stdout.txt");
  EXPECT_EQ(write(log, "before\n", 7), 7);
  save(recfn::Summary(), folder / "stdout.txt");
  EXPECT_EQ(write(log, "after\n", 6), 6);
  close(log);
  EXPECT_EQ(read("log"), "before\n0 scopes measured.\nafter\n");
}

TEST_F(Save, APipeWhoseReaderLeavesIsAnErrorAndNoSignal) {
  const fs::path pipe = folder / "pipe.json";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  std::thread reader([&] { close(open(pipe.c_str(), O_RDONLY)); });
  Trace trace;
  add_scope(trace, std::string(2'000'000, 'n'), 0, 1);
  std::error_code error;
  save(trace, pipe, error);
  reader.join();
  EXPECT_EQ(error, std::errc::broken_pipe);
}

TEST_F(Save, ReplacesALinksTargetAndKeepsItsPermissions) {
  std::ofstream(folder / "target") << "older";
  const fs::perms owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder / "target", owner_only);
  fs::create_symlink("target", folder / "link.folded");
  save(small_run(), folder / "link.folded");
  EXPECT_TRUE(fs::is_symlink(folder / "link.folded"));
  EXPECT_EQ(read("target").substr(0, 5), "main ");
  EXPECT_EQ(fs::status(folder / "target").permissions(), owner_only);
}

TEST_F(Save, WritesIntoAPipeAndDoesNotReplaceIt) {
  const fs::path pipe = folder / "pipe.folded";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int reader = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  save(small_run(), pipe);
  char start[5] = {};
  EXPECT_EQ(::read(reader, start, 4), 4);
  close(reader);
  EXPECT_STREQ(start, "main");
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(Save, KeepsAnOlderFilesOwnerAndGroup) {
  const fs::path path = folder / "owned.folded";
  save(small_run(), path);
  if (::chown(path.c_str(), 1234, 5678) != 0) GTEST_SKIP() << "only root can give a file away";
  save(small_run(), path);
  struct stat file {};
  ASSERT_EQ(::stat(path.c_str(), &file), 0);
  EXPECT_EQ(std::pair(file.st_uid, file.st_gid), std::pair(uid_t{1234}, gid_t{5678}));
}

#ifdef __linux__
TEST_F(Save, WritesThroughAFileThatIsAMountPoint) {
  const fs::path source = folder / "source";
  const fs::path target = folder / "mounted.folded";
  std::ofstream(source) << std::string(1000, 'x');
  std::ofstream(target) << "hidden by the mount";
  if (::unshare(CLONE_NEWNS) != 0 || ::mount("", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0 ||
      ::mount(source.c_str(), target.c_str(), "", MS_BIND, nullptr) != 0) {
    GTEST_SKIP() << "only root can mount";
  }
  EXPECT_NO_THROW(save(small_run(), target));
  ::umount(target.c_str());
  EXPECT_EQ(fs::file_size(source), saved(small_run(), "plain.folded").size());
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 3);
}
#endif

}  // namespace
}  // namespace save_tests
