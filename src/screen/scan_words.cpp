// What the words round a value say about it.
#include <utf8proc.h>

#include <array>
#include <ranges>
#include <string>
#include <unordered_map>

#include "base/text.hpp"
#include "screen/scan.hpp"

namespace sayso::screen::scan {
namespace {

enum class Role {
  other,
  name,    // Labels the value that follows it, and sets the topic.
  hint,    // Only sets the topic.
  filler,  // May stand between any label and its value.
  lead,    // Carries on only a type's label: "call me at 1" but not "order at 1".
  joiner,  // Goes between the values of a list.
};

struct Meaning {
  Role role = Role::other;
  Cue cue = Cue::none;
};

struct Vocabulary {
  Meaning meaning;
  std::string_view words;  // In lower case. Two words that mean something only as a pair are joined by "_".
};

constexpr std::array vocabularies{
    Vocabulary{{Role::name, Cue::phone},
               "phone telephone tel ph mobile mob cell cellphone fax telefax landline hotline helpline whatsapp sms "
               "msisdn dial call callback caller_id contact_number contact_no contact_num telefon telefono teléfono "
               "telefone telefoon telefonu téléphone tél tlf tfno ruf handy mobil mobiel móvil movil celular cellulare "
               "call_me call_us reach_me reach_us text_me text_us contact_me contact_us ring_me "
               "telefonszám telepon telp puhelinnumero "
               "telemóvel puhelin gsm телефон телефона телефону тел моб τηλ τηλέφωνο هاتف الهاتف טלפון"},
    Vocabulary{{Role::hint, Cue::phone},
               "contact contacted contacting called calling caller reach reached reachable ring text texted phoned "
               "dialed dialled voicemail pager office desk home my_number her_number his_number our_number your_number "
               "new_number this_number message_me appelez appeler joindre joignable contactez portable anrufen rufen "
               "erreichen erreichbar kontakt llame llamar llámame contacto contato ligue chiama chiamare contatto bel "
               "bellen bereikbaar ringe ringa ringer zadzwoń zadzwonić volejte zavolejte sunați hubungi "
               "звоните позвоните позвони"},
    Vocabulary{{Role::name, Cue::card},
               "card creditcard cc ccn pan visa mastercard amex american_express maestro jcb unionpay diners "
               "karte karten kreditkarte kreditkarten carte tarjeta cartão cartao carta kaart karta kort карта карты"},
    Vocabulary{{Role::hint, Cue::card}, "credit debit cardholder discover cvv cvc"},
    Vocabulary{{Role::name, Cue::ssn}, "ssn ss social_security socialsecurity itin tin tax_id taxpayer_id"},
    Vocabulary{{Role::hint, Cue::ssn}, "social taxpayer"},
    Vocabulary{{Role::name, Cue::iban}, "iban"},
    Vocabulary{{Role::hint, Cue::iban}, "bank sepa wire transfer beneficiary virement überweisung"},
    Vocabulary{{Role::name, Cue::ip}, "ip ipv inet host server gateway dns addr ping"},
    Vocabulary{{Role::name, Cue::account}, "account acct konto compte cuenta conto conta rekening"},
    Vocabulary{{Role::name, Cue::id},
               "id uid uuid pid passport license licence mrn npi nhs ein vat member employee_number customer_number "
               "id_card sim_card identity_card kunden"},
    Vocabulary{
        {Role::name, Cue::version},
        "version ver release build firmware upgrade section chapter clause oid assemblyversion bump_to upgrade_to "
        "upgraded_to"},
    Vocabulary{{Role::name, Cue::reference},
               "order invoice inv ref reference tracking ticket case serial sku part product item model code isbn "
               "issn ean upc gtin imei barcode po transaction txn confirmation booking reservation receipt batch lot "
               "policy claim routing zip timestamp epoch amount total balance price size count seed bestell "
               "bestellung rechnung rechnungs auftrags commande facture pedido factura ordine fattura"},
    Vocabulary{{Role::filler}, "number num no nr n is was nummer numero número numéro номер ist est es de address"},
    Vocabulary{{Role::lead}, "me us him her them at on to my our the au al unter"},
    Vocabulary{{Role::joiner}, "or and x ext oder und ou et o y"},
};

// Scripts without spaces are searched for these.
constexpr std::array<std::pair<std::string_view, Cue>, 20> unspaced_names{{
    {"电话", Cue::phone},  {"電話", Cue::phone}, {"手机", Cue::phone},     {"手機", Cue::phone},
    {"拨打", Cue::phone},  {"致电", Cue::phone}, {"联系方式", Cue::phone}, {"連絡先", Cue::phone},
    {"携帯", Cue::phone},  {"전화", Cue::phone}, {"휴대폰", Cue::phone},   {"연락처", Cue::phone},
    {"โทร", Cue::phone},   {"फोन", Cue::phone},  {"卡号", Cue::card},      {"信用卡", Cue::card},
    {"カード", Cue::card}, {"카드", Cue::card},  {"订单", Cue::reference}, {"注文", Cue::reference},
}};

Meaning look_up(std::string_view word) {
  static const auto dictionary = [] {
    std::unordered_map<std::string_view, Meaning> all;
    for (const Vocabulary& vocabulary : vocabularies) {
      for (const auto each : std::views::split(vocabulary.words, ' '))
        all.emplace(std::string_view(each.begin(), each.end()), vocabulary.meaning);
    }
    return all;
  }();
  const auto entry = dictionary.find(word);
  return entry == dictionary.end() ? Meaning{} : entry->second;
}

Meaning meaning_of(const std::string& before, std::string_view word) {
  const Meaning alone = look_up(word);
  // Every pair ends in one of these.
  if (alone.role != Role::other || word == "security" || word == "express") {
    const Meaning pair = look_up(before + '_' + std::string(word));
    return pair.role != Role::other ? pair : alone;
  }
  for (const std::string_view ending : {"s", "number", "nummer", "nr"}) {
    if (word.size() > ending.size() + 2 && word.ends_with(ending))
      return look_up(word.substr(0, word.size() - ending.size()));
  }
  return {};
}

bool is_a_type(Cue cue) { return cue != Cue::none && cue <= Cue::ip; }

// Follows a stretch of text word by word, keeping what would apply to a value that came next.
class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  Nearby read() {
    while (at_ < text_.size()) {
      const Script script = character_at(text_, at_).script;
      if (is_digit(text_[at_])) {
        read_digits();
      } else if (script == Script::none) {
        read_mark();
      } else {
        take(read_word(script));
      }
    }
    return nearby_;
  }

 private:
  void read_digits() {
    const std::size_t start = at_;
    while (at_ < text_.size() && is_digit(text_[at_])) ++at_;
    // The 2 of "phone2" or the 6 of "IPv6" is not the value.
    if (at_ - start < 3) return;
    nearby_.label = Cue::none;
    after_value_ = true;
  }

  void read_mark() {
    const char mark = text_[at_];
    at_ += character_at(text_, at_).bytes;
    if (mark == '\\' && at_ < text_.size() && is_one_of(text_[at_], "nrt")) ++at_;
    constexpr std::size_t longest_abbreviation = 4;
    if (is_one_of(mark, ",;!?\n") || (mark == '.' && last_word_.size() > longest_abbreviation))
      nearby_.label = Cue::none;
  }

  Meaning read_word(Script script) {
    const std::size_t start = at_;
    bool ascii = true;
    do {
      const Character next = character_at(text_, at_);
      if (next.script != script || is_digit(text_[at_])) break;
      ascii = ascii && next.bytes == 1;
      at_ += next.bytes;
    } while (at_ < text_.size() && (!is_upper(text_[at_]) || !is_lower(text_[at_ - 1]) || at_ - start <= 1));

    std::string word(text_.substr(start, at_ - start));
    if (script == Script::unspaced) {
      const auto name =
          std::ranges::find_if(unspaced_names, [&](const auto& each) { return word.contains(each.first); });
      return name == unspaced_names.end() ? Meaning{} : Meaning{Role::name, name->second};
    }
    word = ascii ? lower_ascii(word) : case_folded(word);
    const Meaning meaning = meaning_of(last_word_, word);
    last_word_ = std::move(word);
    return meaning;
  }

  void take(Meaning meaning) {
    constexpr int topic_words = 8;
    if (after_value_ && meaning.role == Role::joiner) return;
    // A topic is used up by its value, or list of values.
    if (std::exchange(after_value_, false) || ++words_since_topic_ > topic_words) nearby_.topic = Cue::none;
    if (is_a_type(meaning.cue)) {
      nearby_.topic = meaning.cue;
      words_since_topic_ = 0;
    }
    const bool keeps_label = meaning.role == Role::filler || (meaning.role == Role::lead && is_a_type(nearby_.label));
    if (!keeps_label) nearby_.label = meaning.role == Role::name ? meaning.cue : Cue::none;
  }

  std::string_view text_;
  std::size_t at_ = 0;
  Nearby nearby_;
  std::string last_word_;
  int words_since_topic_ = 0;
  bool after_value_ = false;
};

}  // namespace

Character character_at(std::string_view text, std::size_t at) {
  if (static_cast<unsigned char>(text[at]) < 0x80) return {is_alnum(text[at]) ? Script::spaced : Script::none, 1};
  const auto [code_point, bytes] = decode_first(text.substr(at));
  if (code_point < 0) return {Script::none, 1};
  const utf8proc_category_t category = utf8proc_category(code_point);
  if (category < UTF8PROC_CATEGORY_LU || category > UTF8PROC_CATEGORY_MC) return {Script::none, bytes};
  // Beyond the two-byte alphabets, only the rest of Latin and Greek is taken as spaced. Korean and the scripts of
  // India join their particles to a foreign word.
  const bool spaced = bytes == 2 || (code_point >= 0x1E00 && code_point < 0x2000);
  return {spaced ? Script::spaced : Script::unspaced, bytes};
}

Score Nearby::weigh(Score shape, Cue own, std::initializer_list<Cue> contrary) const {
  if (shape == no_match) return no_match;
  if (std::ranges::find(contrary, label) != contrary.end()) return shape - contrary_penalty;
  return std::min(100, shape + (label == own ? label_bonus : topic == own ? cue_bonus : 0));
}

Nearby words_near(std::string_view text, Range value) {
  constexpr std::size_t bytes_before = 80;
  constexpr std::size_t bytes_after = 32;
  std::size_t from = value.start - std::min(value.start, bytes_before);
  // The end of a word that was cut could read as another.
  while (from > 0 && from < value.start && is_letter(text[from - 1])) ++from;
  Nearby nearby = Reader(text.substr(from, value.start - from)).read();

  // Later words mostly name the next value, but not in "1 (mobile)" or "1 is my card".
  const std::string_view after = text.substr(value.end, bytes_after);
  if (nearby.topic == Cue::none && (after.starts_with(" (") || after.starts_with(" is ")))
    nearby.topic = Reader(after.substr(0, after.find_first_of(").,;\n"))).read().topic;
  return nearby;
}

}  // namespace sayso::screen::scan
