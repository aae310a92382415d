#include "json/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/names.hpp"
#include "base/text.hpp"

namespace sayso::json {
namespace {

// UTF-8 and UTF-16 sort alike but for U+E000 to U+FFFF (lead bytes EE and EF), which UTF-16 puts after the
// characters that need surrogates (F0 and up). So those two bytes are moved to the top.
bool sorts_before(std::string_view left, std::string_view right) {
  const auto [in_left, in_right] = std::ranges::mismatch(left, right);
  if (in_right == right.end()) return false;
  if (in_left == left.end()) return true;
  const auto rank = [](char letter) {
    const unsigned byte = static_cast<unsigned char>(letter);
    return byte == 0xEE || byte == 0xEF ? byte + 0x10 : byte;
  };
  return rank(*in_left) < rank(*in_right);
}

template <class Members>
auto place_of(Members& members, std::string_view key) {
  return std::ranges::lower_bound(members, key, sorts_before, &Member::key);
}

}  // namespace

// These are defined here because inlining them makes every user of the header slow to compile.
Object::Object() = default;
Object::Object(const Object&) = default;
Object::Object(Object&&) noexcept = default;
Object& Object::operator=(const Object&) = default;
Object& Object::operator=(Object&&) noexcept = default;
Object::~Object() = default;
Value::Value() = default;
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

Object::Object(std::initializer_list<NewMember> members) {
  constexpr std::size_t room_for_more = 2;
  members_.reserve(members.size() + room_for_more);
  for (const NewMember& member : members) set(member.key, std::move(member.value));
}

Result<Object> Object::from_members(std::vector<Member> members) {
  if (!std::ranges::is_sorted(members, sorts_before, &Member::key)) {
    std::ranges::sort(members, sorts_before, &Member::key);
  }
  if (const auto twin = std::ranges::adjacent_find(members, {}, &Member::key); twin != members.end()) {
    return invalid(fmt::format("the key {} appears twice in one object", in_quotes(twin->key)), "keep one of them");
  }
  Object object;
  object.members_ = std::move(members);
  return object;
}

const Value* Object::find(std::string_view key) const {
  const auto place = place_of(members_, key);
  return place != members_.end() && place->key == key ? &place->value : nullptr;
}

Value* Object::find(std::string_view key) { return const_cast<Value*>(std::as_const(*this).find(key)); }

void Object::set(std::string_view key, Value value) {
  constexpr std::size_t usual_size = 12;
  if (members_.capacity() == 0) members_.reserve(usual_size);
  if (members_.empty() || sorts_before(members_.back().key, key)) {
    members_.emplace_back(std::string(key), std::move(value));
  } else if (const auto place = place_of(members_, key); place->key == key) {
    place->value = std::move(value);
  } else {
    members_.emplace(place, std::string(key), std::move(value));
  }
}

void Object::merge(Object other) {
  std::vector<Member> both;
  both.reserve(size() + other.size() + 1);
  std::set_union(std::move_iterator(other.members_.begin()), std::move_iterator(other.members_.end()),
                 std::move_iterator(members_.begin()), std::move_iterator(members_.end()), std::back_inserter(both),
                 [](const Member& left, const Member& right) { return sorts_before(left.key, right.key); });
  members_ = std::move(both);
}

void Object::erase(std::string_view key) {
  const auto place = place_of(members_, key);
  if (place != members_.end() && place->key == key) members_.erase(place);
}

bool Object::operator==(const Object& other) const { return members_ == other.members_; }

std::string_view describe(Kind kind) {
  static constexpr auto kinds = names<Kind>("null", "a boolean", "a number", "a string", "an array", "an object");
  return kinds.of(kind);
}

Value::Value(Number number) : data_(std::move(number)) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(std::string_view text) : data_(std::string(text)) {}
Value::Value(const char* text) : data_(std::string(text)) {}
Value::Value(Array items) : data_(std::move(items)) {}
Value::Value(Object members) : data_(std::move(members)) {}
Value::Value(const std::vector<std::string>& texts) : data_(Array(texts.begin(), texts.end())) {}

std::vector<std::string> Value::as_strings() const {
  std::vector<std::string> texts;
  for (const Value& item : as_array()) texts.push_back(item.as_string());
  return texts;
}

std::optional<std::string> Value::as_optional_string() const {
  return is_null() ? std::nullopt : std::optional(as_string());
}

const Value& Value::operator[](std::string_view key) const { return member(members_of(*this), key); }

const Value& member(const Object& object, std::string_view key) {
  static const Value absent;
  const Value* found = object.find(key);
  return found ? *found : absent;
}

const Object& members_of(const Value& value) {
  static const Object none;
  return value.if_object() ? value.as_object() : none;
}

const Array& elements_of(const Value& value) {
  static const Array none;
  return value.if_array() ? value.as_array() : none;
}

const std::string& text_of(const Value& value) {
  static const std::string none;
  return value.if_string() ? value.as_string() : none;
}

bool Value::operator==(const Value& other) const { return data_ == other.data_; }

}  // namespace sayso::json
