#include <fmt/format.h>
#include <gmock/gmock.h>
#include <re2/re2.h>

#include "api/route.hpp"
#include "base/text.hpp"
#include "json/parse.hpp"

namespace sayso::embedded {
std::string_view openapi();
}  // namespace sayso::embedded

namespace sayso::api {
namespace {

TEST(Routes, AreThoseOfTheOpenApiDocument) {
  const json::Value document = json::parse(embedded::openapi()).value();
  std::vector<std::string> documented;
  for (const auto& [path, operations] : document["paths"].as_object()) {
    std::string pattern = path;
    RE2::GlobalReplace(&pattern, R"(\{\w+\})", "{}");
    for (const auto& [method, operation] : operations.as_object()) {
      if (method != "parameters") documented.push_back(fmt::format("{} {}", method, pattern));
    }
  }
  std::vector<std::string> served;
  for (const Route& route : all_routes()) {
    if (route.operation != "page" && route.operation != "asset")
      served.push_back(fmt::format("{} {}", case_folded(route.method), route.path));
  }
  EXPECT_THAT(served, ::testing::UnorderedElementsAreArray(documented));
}

}  // namespace
}  // namespace sayso::api
