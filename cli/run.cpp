#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <string>

#include "commands.hpp"
#include "core/settings.hpp"
#include "dropin/ledger_file.hpp"
#include "estimate.hpp"
#include "installation.hpp"
#include "no_calls.hpp"
#include "plan/selector.hpp"
#include "posix.hpp"
#include "run_folder.hpp"
#include "stopwatch.hpp"
#include "summary.hpp"
#include "supervise.hpp"

namespace anygemm::cli {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void set_variable(const char* name, const std::string& value) { checked(setenv(name, value.c_str(), 1)); }

void prepend_to(const char* name, const std::string& item) {
  set_variable(name, variable(name).empty() ? item : item + ':' + variable(name));
}

void preload_drop_ins(const RunFolder& folder) {
  const fs::path libraries = folder_of_libraries();
  const fs::path preloadable = folder.preloadable(libraries);
  constexpr const char* kBlas = "libanygemm_blas.so";
  if (!fs::exists(libraries / kBlas)) {
    throw Failure(Exit::internal, fmt::format("the drop-in '{}' is missing", (libraries / kBlas).string()));
  }
  for (const char* if_built : {"libanygemm_scalapack.so", "libanygemm_cublas.so"}) {
    if (fs::exists(libraries / if_built)) prepend_to("LD_PRELOAD", preloadable / if_built);
  }
  prepend_to("LD_PRELOAD", preloadable / kBlas);
  // AddressSanitizer would refuse to start behind another library.
  prepend_to("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void prepare_environment(const Common& common, bool dry_run, const RunFolder& folder) {
  for (const auto& [name, value] : common.variables) set_variable(name.c_str(), value);
  if (dry_run) set_variable(dropin::kDryRunVariable, "1");
  set_variable(dropin::kFolderVariable, folder.path());
  unsetenv(dropin::kReportVariable);  // We write it, for all processes together.
  preload_drop_ins(folder);
}

std::string cannot_write(const std::string& path, int error) {
  return fmt::format("cannot write the report '{}': {}", path, std::strerror(error));
}

/// Finds out before a long run, not after it.
void check_writable(const std::string& path) {
  if (path.empty() || dropin::is_stream(path)) return;
  if (fs::is_directory(path)) throw Failure(Exit::cannot_write, cannot_write(path, EISDIR));
  if (access((fs::absolute(path).parent_path() / ".").c_str(), W_OK) != 0) {
    throw Failure(Exit::cannot_write, cannot_write(path, errno));
  }
}

/// In one piece, so that ranks do not interleave.
void print_error(const std::string& text) { (void)std::fwrite(text.data(), 1, text.size(), stderr); }

struct Reporter {
  std::string path;            ///< Empty for none.
  std::optional<Cards> cards;  ///< For a dry run.
  bool json = false;

  void file(dropin::Account& account, std::optional<int> rank) const {
    account.rank = rank;
    account.dry_run = cards.has_value();
    if (cards) add_estimate(account, *cards);
    if (path.empty()) return;
    const std::string name = dropin::labelled(path, "rank", rank);
    if (const int error = dropin::write_whole(name, to_json(account))) {
      print_error(fmt::format("anygemm: {}\n", cannot_write(name, error)));
    }
  }

  void report(Harvest harvest, const char* program, int status, double seconds) const {
    dropin::Account& whole = harvest.whole;
    if (whole.lines.empty() && whole.failed_calls == 0) {
      whole.notes.push_back(why_no_calls(program, status, harvest.idle_libraries));
    }
    const std::optional<int> own_rank = dropin::mpi_rank();
    if (!own_rank && !path.empty() && !dropin::is_stream(path)) {
      for (auto& [rank, account] : harvest.ranks) file(account, rank);
    }
    file(whole, own_rank);
    print_error(json ? to_json(whole) : summary_of(whole, seconds));
  }
};

}  // namespace

Exit run(const Common& common, const RunRequest& request) {
  if (request.command.empty()) {
    throw Failure(Exit::usage, "name a program: anygemm run [OPTIONS] -- PROGRAM [ARGUMENT...]");
  }
  // Bad settings are refused here, once, and not by each process of the program.
  plan::wanted_by(resolve_settings(common.options).devices);
  Reporter reporter{.path = request.report.value_or(variable(dropin::kReportVariable)), .json = common.json};
  check_writable(reporter.path);
  const bool dry_run = request.dry_run || variable(dropin::kDryRunVariable) == "1";
  if (dry_run) reporter.cards.emplace(common.options, request.card, 1);

  const RunFolder folder;
  prepare_environment(common, dry_run, folder);
  const Stopwatch stopwatch;
  const int status = supervise(request.command, dropin::is_stream(reporter.path), [&] { folder.remove(); });
  try {
    const double seconds = stopwatch.seconds();
    reporter.report(folder.harvest(), request.command[0], status, seconds);
  } catch (const std::exception& error) {
    // The exit status is the program's even so.
    print_error(fmt::format("anygemm: no report: {}\n", error.what()));
  }
  folder.remove();
  return end_like(status);
}

}  // namespace anygemm::cli
