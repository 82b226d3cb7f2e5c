#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <system_error>

// A temporary directory for one test. The destructor removes it recursively.
class Scratch {
 public:
  Scratch() : directory_(std::filesystem::temp_directory_path() / "kernel-ladder-XXXXXX") {
    if (::mkdtemp(directory_.data()) == nullptr) {
      throw std::runtime_error("cannot create directory " + directory_);
    }
  }
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(directory_, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::string get_path(const std::string& name) const { return directory_ + "/" + name; }

  // Returns the path of the file.
  std::string write_file(const std::string& name, const std::string& content) const {
    std::string path = get_path(name);
    std::ofstream file(path, std::ios::binary);
    if (!(file << content << std::flush)) throw std::runtime_error("cannot write " + path);
    return path;
  }

  std::string read_file(const std::string& name) const {
    std::ifstream file(get_path(name), std::ios::binary);
    if (!file) throw std::runtime_error("cannot read " + get_path(name));
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  std::string directory_;
};
