// Several networks, streams and the CPU's work on one chip, over time. This is all that a front end needs.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace npuemu::workload {

/// A workload file, with the caller's changes to it.
struct Source {
  std::string file;                   ///< Or what to call a text.
  std::optional<std::string> text;    ///< In place of the file's. Its paths start at the current folder.
  std::vector<std::string> settings;  ///< Each KEY=VALUE, for a key of the file or else of the platform.
};

/// Checks the file, and gives as JSON what it says and which networks it needs. It opens no other file.
std::string outline_of(const Source& source);

/// Fails unless a workload's trace can have this name.
void check_trace_name(const std::string& name);

class Workload {
 public:
  /// Reads it, and loads and places its networks.
  explicit Workload(const Source& source);
  ~Workload();

  const std::vector<std::filesystem::path>& files_read() const;

  /// All that follows needs this to have been called.
  void simulate();

  /// Empty if it passes.
  std::vector<std::string> failures() const;
  /// A line for each.
  std::vector<std::string> findings() const;
  std::string json() const;
  std::string summary() const;
  /// The name chooses the format.
  void write_trace(const std::string& name, std::ostream& out) const;
  void write_report(std::ostream& out) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace npuemu::workload
