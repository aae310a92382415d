#include "server/place.hpp"

#include <fmt/format.h>

#include "base/clock.hpp"
#include "base/text.hpp"
#include "files/files.hpp"
#include "store/notes.hpp"
#include "store/postgres.hpp"
#include "store/sqlite.hpp"

namespace sayso::server {

Result<> make_data_folder(const std::filesystem::path& folder) {
  Result<> made = make_private_folders(folder);
  if (!made) made.error().code = Code::unavailable;
  return made;
}

bool Place::has_file(std::string_view name) const {
  std::error_code problem;
  return exists(data / name, problem) || problem;
}

Result<std::unique_ptr<store::Database>> open_store(const Place& place, MissingStore missing) {
  if (place.data.native().contains("://"))
    return invalid("the data folder is given as a URL", "give a folder for the keys, and the URL to --database");
  const bool may_create = missing == MissingStore::create;
  if (place.database)
    return store::open_postgres({.url = *place.database, .connections = place.connections, .may_create = may_create});

  if (may_create) {
    SAYSO_TRY(make_data_folder(place.data));
  } else if (!place.has_file(store_file_name)) {
    return fail(Code::not_found, fmt::format("there is no store in {}", visible(place.data.string())),
                "give the --data, and any --database, that `sayso serve` uses");
  }
  return store::open_sqlite(place.data / store_file_name, wall_clock);
}

Result<std::unique_ptr<store::Database>> open_store_in_service(const Place& place, MissingStore missing) {
  auto database = SAYSO_TRY(open_store(place, missing));
  Result<> in_service;
  SAYSO_TRY(database->read_now([&](store::Transaction& snapshot) { in_service = store::check_in_service(snapshot); }));
  SAYSO_TRY(in_service);
  return database;
}

}  // namespace sayso::server
