#include "emulator/formats/shipped/search.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "emulator/formats/mera/loader.h"
#include "emulator/formats/neural_art/network_c.h"
#include "support/files.h"

namespace npuemu::shipped {
namespace {

namespace fs = std::filesystem;
using Form = Found::Form;
using Finds = std::vector<Found>;

constexpr size_t kMaxFilesSearched = 50'000;

bool has_suffix(const fs::path& path, std::initializer_list<std::string_view> suffixes) {
  return std::ranges::count(suffixes, lower_case(path.extension().string())) != 0;
}

bool is_source(const fs::path& path) {
  return has_suffix(path, {".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inc", ".ino", ".s"});
}

bool is_file(const fs::path& path) {
  std::error_code missing;
  return is_regular_file(path, missing);
}

/// A build looks in folders that are not known here. The likely ones are the source's own and those above it.
std::optional<Bytes> read_named_by(const fs::path& source, const fs::path& name, Paths& files_read) {
  constexpr int kLevelsUp = 4;
  Paths places{source.parent_path() / name, source.parent_path() / name.filename()};
  fs::path above = source.parent_path();
  for (int level = 0; level < kLevelsUp; ++level) places.push_back((above /= "..") / name);
  const auto place = std::ranges::find_if(places, is_file);
  if (place == places.end()) return std::nullopt;
  files_read.push_back(*place);
  return read_file(*place);
}

/// A model that a project has twice, in two forms or places, is one model.
void drop_copies(Finds& found) {
  Finds distinct;
  for (Found& each : found) {
    const auto is_same = [&](const Found& other) { return other.model.bytes == each.model.bytes; };
    if (each.model.bytes.empty() || std::ranges::none_of(distinct, is_same)) distinct.push_back(std::move(each));
  }
  found = std::move(distinct);
}

/// Empty if the file wraps none.
Finds unwrap(ByteView bytes, const fs::path& file, bool is_on_disk) {
  const std::string name = file.string();
  Paths files_read;
  if (is_on_disk) files_read.push_back(file);
  const auto read_named = [&](std::string_view named) {
    return is_on_disk ? read_named_by(file, named, files_read) : std::nullopt;
  };
  Models models;
  if (is_image(bytes)) {
    models = with_place(name, [&] { return models_in_image(bytes); });
  } else if (!has_model_signature(bytes)) {
    try {
      const SourceFile source{name, with_place(name, [&] { return decode_text(bytes); }), read_named};
      if (is_on_disk && mera::is_model_file(name, source.text)) return {{Form::mera, file, {}, name}};
      models = models_in_eon(source);
      if (models.empty()) models = models_in_arrays(source);
    } catch (const Error&) {
      // Nothing says that any other file is meant to be C.
      if (is_source(file)) throw;
    }
  }
  Finds found;
  for (Model& model : models) {
    std::string path = models.size() == 1 ? name : is_on_disk ? (file / model.name).string() : model.name;
    found.push_back({Form::bytes, file, std::move(model), std::move(path), files_read});
  }
  return found;
}

/// In a search, a file that cannot be read as C is somebody else's.
Finds unwrap_if_readable(const fs::path& file) {
  try {
    return unwrap(read_file(file), file, true);
  } catch (const Error&) {
    return {};
  }
}

/// Sorted, and without hidden ones, but for Cube AI Studio's results.
Paths files_of(const fs::path& folder, bool below_too) {
  Paths files;
  std::error_code error;
  size_t entries = 0;
  for (fs::recursive_directory_iterator entry(folder.empty() ? "." : folder,
                                              fs::directory_options::skip_permission_denied, error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    if (++entries > kMaxFilesSearched) {
      fail(Status::limit_reached, "{}: the search for a model passes the limit of {} files; give its own folder",
           folder.string(), with_commas(kMaxFilesSearched));
    }
    const std::string name = entry->path().filename().string();
    const bool is_hidden = name.starts_with('.') && lower_case(name) != ".ai";
    if (is_hidden || !below_too) entry.disable_recursion_pending();
    if (!is_hidden && is_file(entry->path()))
      files.push_back(folder.empty() ? entry->path().filename() : entry->path());
  }
  std::ranges::sort(files);
  return files;
}

std::string first_stem(const fs::path& path) {
  const std::string name = lower_case(path.filename().string());
  return name.substr(0, name.find('.'));
}

bool mentions(const std::string& file, std::string_view text, std::string_view name) {
  for (c_source::Lexer lexer(file, text); lexer.peek().kind != c_source::Token::Kind::end;) {
    if (lexer.take().is(name.substr(0, name.find('@')))) return true;
  }
  return false;
}

/// For a file that only declares a model: those of its namesake, or else those that it names.
Finds find_beside(const fs::path& file, std::string_view text) {
  Paths others = files_of(file.parent_path(), false);
  std::erase_if(others,
                [&](const fs::path& other) { return !is_source(other) || other.filename() == file.filename(); });
  Finds found;
  for (const bool wants_namesake : {true, false}) {
    for (const fs::path& other : others) {
      if ((first_stem(other) == first_stem(file)) != wants_namesake) continue;
      for (Found& each : unwrap_if_readable(other)) {
        each.files_read.push_back(file);
        if (wants_namesake || (!each.model.name.empty() && mentions(file.string(), text, each.model.name))) {
          found.push_back(std::move(each));
        }
      }
    }
    if (!found.empty()) break;
  }
  return found;
}

Finds find_in_file(const fs::path& file) {
  Bytes bytes = read_file(file);
  if (!has_model_signature(bytes) && is_network_c(file)) return {{Form::network_c, file}};
  Finds found = unwrap(bytes, file, true);
  if (found.empty() && is_source(file) && !has_model_signature(bytes)) {
    found = find_beside(file, decode_text(bytes));
    if (found.empty()) {
      fail(Status::bad_input, "{}: this is not a model, and has no array that holds a .tflite or .pte file",
           file.string());
    }
  }
  if (found.empty() && is_image(bytes)) fail(Status::bad_input, "{}: it holds no model", file.string());
  if (found.empty()) found.push_back({Form::bytes, file, {.bytes = std::move(bytes)}, file.string()});
  return found;
}

bool is_whole_model(const fs::path& file) {
  if (!has_suffix(file, {".tflite", ".lite", ".pte", ".bpte", ".bin", ".img"})) return false;
  Bytes start(8);
  std::ifstream(file, std::ios::binary).read(reinterpret_cast<char*>(start.data()), std::ssize(start));
  return has_model_signature(start) || is_image(start);
}

/// ST's networks come first, and what is in the folder itself before what is below it.
Finds find_in_folder(const fs::path& folder) {
  Paths files;
  for (const bool below_too : {false, true}) {
    files = files_of(folder, below_too);
    const auto is_network = [](const fs::path& file) { return has_suffix(file, {".c"}) && is_network_c(file); };
    if (std::ranges::any_of(files, is_network)) return {{Form::network_c, folder}};
    Finds found;
    for (const fs::path& file : files) {
      if (is_source(file)) std::ranges::move(unwrap_if_readable(file), std::back_inserter(found));
      if (found.size() > kMaxModels)
        fail(Status::limit_reached, "{}: it passes the limit of {} models", folder.string(), kMaxModels);
    }
    drop_copies(found);
    if (!found.empty()) return found;
  }
  // Such a file may be a source, an old output, or one that needs the files beside it, so none is picked.
  std::erase_if(files, std::not_fn(is_whole_model));
  if (files.empty()) return {{Form::network_c, folder}};
  const std::vector<std::string> names(files.begin(), files.end());
  fail(Status::bad_input, "{}: give the model's own file: {}", folder.string(), fmt::to_string(fmt::join(names, ", ")));
}

std::string paths_of(const Finds& found) {
  std::vector<std::string_view> paths;
  for (const Found& each : found) paths.push_back(each.path);
  return fmt::to_string(fmt::join(paths, ", "));
}

Finds find_by_name(const fs::path& file, const std::string& name) {
  Finds found = find_in_file(file);
  const auto named = std::ranges::find_if(found, [&](const Found& each) { return each.model.name == name; });
  if (named == found.end()) {
    fail(Status::bad_input, "{}: it has no model named '{}'; give {}", file.string(), name, paths_of(found));
  }
  Finds chosen;
  chosen.push_back(std::move(*named));
  return chosen;
}

}  // namespace

Finds find_models(const fs::path& path) {
  std::error_code missing;
  if (is_directory(path, missing)) return find_in_folder(path);
  for (fs::path file = path.parent_path(); file.has_relative_path(); file = file.parent_path()) {
    if (is_file(file)) return find_by_name(file, path.lexically_relative(file).string());
  }
  Finds found = find_in_file(path);
  drop_copies(found);
  return found;
}

Finds find_models(Bytes file, const std::string& title) {
  Finds found = unwrap(file, title, false);
  if (found.empty()) found.push_back({Form::bytes, title, {.bytes = std::move(file)}, title});
  return found;
}

Found only_model(Finds found, std::string_view title) {
  if (found.size() > 1) fail(Status::bad_input, "{}: it holds several models; give one of {}", title, paths_of(found));
  if (const std::optional<Error>& fault = found.front().model.fault) throw Error(*fault);
  return std::move(found.front());
}

}  // namespace npuemu::shipped
