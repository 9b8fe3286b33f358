// The text of a workload file as a tree, with the caller's changes, and the reading of values that names their place.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "support/error.h"
#include "traces/json_text.h"

namespace npuemu::workload {

/// Its keys are in lower case, its `set`s are flat, and its paths are absolute.
class Document {
 public:
  /// Each setting is KEY=VALUE, for a key of the file or else of the platform. The text's paths start at `folder`.
  Document(std::string_view text, const std::filesystem::path& folder, const std::vector<std::string>& settings);

  const Json& root() const { return root_; }
  /// "line 7: tasks.wake.rate_hz", or without a line for what the caller has set.
  std::string place_of(const std::string& path) const;

 private:
  Json parse(std::string_view text);
  void flatten_settings(Json& npu, const std::string& path) const;
  void change(std::string_view setting);

  bool has_one_line_;
  std::map<std::string, size_t> lines_;  ///< By path.
  Json root_;
};

/// One value of a document.
class Node {
 public:
  explicit Node(const Document& document) : document_(&document), value_(&document.root()) {}

  const Json& json() const { return *value_; }
  const std::string& key() const { return key_; }
  std::string place() const { return document_->place_of(path_); }
  [[noreturn]] void refuse(std::string_view why) const;

  /// Fails unless it is an object, each of whose keys is among these words.
  void allow_keys(std::string_view known) const;
  std::optional<Node> find(std::string_view key) const;
  Node at(std::string_view key) const;
  /// Fails if it has this key and one of those words.
  void keep_apart(std::string_view key, std::string_view others) const;
  /// Of the object under a key, which may be missing.
  std::vector<Node> members(std::string_view key, size_t most) const;
  /// Anything but an array is its own only element.
  std::vector<Node> elements(size_t most) const;

  std::string text() const;
  /// In lower case. It must be letters, digits and underscores.
  std::string word() const { return checked_word(text()); }
  std::string key_as_word() const { return checked_word(key_); }
  double real(double min, double max) const;
  int64_t whole(int64_t min, int64_t max) const;
  bool flag() const;
  /// Which of the words it is.
  size_t choice(std::string_view choices) const;

 private:
  Node child(const std::string& key, const Json& value) const;
  std::string shown() const;
  std::string checked_word(std::string_view text) const;

  const Document* document_;
  const Json* value_;
  std::string path_;
  std::string key_;
};

/// The keys at the top of a workload file, with spaces between them.
inline constexpr std::string_view kWorkloadKeys =
    "format_version name description platform npu system_config memory_mode set place reserve move_weights figures "
    "scheduling duration_s seed tasks streams npus";

}  // namespace npuemu::workload
