#include "harness/version.h"

#include "harness/exit_code.h"

namespace ladder {

std::vector<Setting> Version::get_all_settings() const {
  std::vector<Setting> all_settings = problem.get_info().settings;
  all_settings.insert(all_settings.end(), settings.begin(), settings.end());
  return all_settings;
}

int Version::run(int argc, char** argv) const noexcept {
  return run_guarded(name.c_str(), [&] { return problem.run_program(*this, argc, argv); });
}

}  // namespace ladder
