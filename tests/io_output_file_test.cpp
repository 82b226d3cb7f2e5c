#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "io/output_file.h"
#include "scratch.h"

namespace {

namespace fs = std::filesystem;

class AtomicOutput : public testing::Test {
 protected:
  static void write_file(const std::string& path, const std::string& content) {
    io::OutputFile file(path);
    file.write_bytes(content.data(), content.size());
    file.commit_file();
  }

  auto count_entries() const {
    return std::distance(fs::directory_iterator(scratch.get_path("")), {});
  }

  Scratch scratch;
};

TEST_F(AtomicOutput, ReplacesTheTargetOnlyOnCommit) {
  io::OutputFile file(scratch.write_file("a", "old"));
  EXPECT_EQ(count_entries(), 1);
  file.write_bytes("new", 3);
  EXPECT_EQ(scratch.read_file("a"), "old");
  file.commit_file();
  EXPECT_EQ(scratch.read_file("a"), "new");
  EXPECT_EQ(count_entries(), 1);
}

TEST_F(AtomicOutput, RejectPolicyKeepsAnExistingFile) {
  EXPECT_THROW(io::OutputFile(scratch.write_file("a", "old"), io::ExistingFilePolicy::kReject),
               io::FileError);
  EXPECT_EQ(scratch.read_file("a"), "old");
  EXPECT_NO_THROW(io::OutputFile("/dev/null", io::ExistingFilePolicy::kReject).commit_file());
}

TEST_F(AtomicOutput, RejectPolicyKeepsAFileCreatedBeforeCommit) {
  io::OutputFile file(scratch.get_path("a"), io::ExistingFilePolicy::kReject);
  file.write_bytes("new", 3);
  scratch.write_file("a", "concurrent");
  EXPECT_THROW(file.commit_file(), std::runtime_error);
  EXPECT_EQ(scratch.read_file("a"), "concurrent");
  EXPECT_EQ(count_entries(), 1);
}

TEST_F(AtomicOutput, LeavesNoFileWithoutCommit) {
  io::OutputFile(scratch.get_path("a")).write_bytes("new", 3);
  EXPECT_EQ(count_entries(), 0);
}

TEST_F(AtomicOutput, ConstructorRejectsAnUnwritablePath) {
  fs::create_symlink("loop", scratch.get_path("loop"));
  for (const char* name : {"missing/a", "missing/", "", "loop"}) {
    EXPECT_THROW(io::OutputFile{scratch.get_path(name)}, io::FileError) << name;
  }
  EXPECT_THROW(io::OutputFile{""}, io::FileError);
}

TEST_F(AtomicOutput, RejectsAReadOnlyFile) {
  if (geteuid() == 0) GTEST_SKIP() << "root may write any file";
  fs::permissions(scratch.write_file("a", "old"), fs::perms::owner_read);
  EXPECT_THROW(io::OutputFile{scratch.get_path("a")}, io::FileError);
}

TEST_F(AtomicOutput, KeepsTheOldContentWhenAWriteFails) {
  io::OutputFile file(scratch.write_file("a", "old"));
  rlimit original_limit{};
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &original_limit), 0);
  const rlimit two_byte_limit{2, original_limit.rlim_max};
  const auto original_handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &two_byte_limit);
  EXPECT_THROW(file.write_bytes("new", 3), std::runtime_error);
  setrlimit(RLIMIT_FSIZE, &original_limit);
  std::signal(SIGXFSZ, original_handler);

  EXPECT_THROW(file.commit_file(), std::runtime_error);
  EXPECT_EQ(scratch.read_file("a"), "old");
  EXPECT_EQ(count_entries(), 1);
}

TEST_F(AtomicOutput, FollowsASymlinkAndPreservesTheMode) {
  fs::create_symlink("a", scratch.get_path("link"));
  write_file(scratch.get_path("link"), "first");
  fs::permissions(scratch.get_path("a"), fs::perms::owner_all);
  write_file(scratch.get_path("link"), "second");
  EXPECT_TRUE(fs::is_symlink(scratch.get_path("link")));
  EXPECT_EQ(scratch.read_file("a"), "second");
  EXPECT_EQ(fs::status(scratch.get_path("a")).permissions(), fs::perms::owner_all);
}

TEST_F(AtomicOutput, WritesIntoAPipe) {
  const std::string pipe = scratch.get_path("pipe");
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  const int read_descriptor = open(pipe.c_str(), O_RDONLY | O_NONBLOCK);
  write_file(pipe, "new");
  char received[8] = {};
  EXPECT_EQ(read(read_descriptor, received, sizeof received), 3);
  close(read_descriptor);
  EXPECT_STREQ(received, "new");
  EXPECT_TRUE(fs::is_fifo(pipe));
}

TEST_F(AtomicOutput, PreservesWriteOrderInRedirectedStdout) {
  testing::internal::CaptureStdout();
  std::printf("before ");
  write_file("/dev/stdout", "new");
  std::printf(" after");
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "before new after");
}

}  // namespace
