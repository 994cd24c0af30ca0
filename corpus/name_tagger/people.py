"""Made-up names of every origin, in the forms that names take."""

from itertools import accumulate
from pathlib import Path
from random import Random

from anyascii import anyascii

from catrag_chain.mentions.lexicon import word_list
from corpus.name_tagger import gazetteers
from corpus.name_tagger.gazetteers import Origin

PARTICLES = (
    "de", "de la", "del", "da", "dos", "di", "van", "van der", "von", "al-", "Al-", "el-", "El", "bin",
    "binti", "ibn", "Abu", "ben", "ter", "Le", "St.",
)  # fmt: skip
SUFFIXES = (" Jr.", ", Jr.", " Sr.", ", Sr.", " jr.", " Jr", " II", " III", " IV")
INITIALS = "AABCDEFGHJJKLMMNOPRRSSTVW"
# Model-written, for origins of which the packages have few romanised names: given names, then surnames.
WRITTEN = {
    "ko": (
        "Ji-woo Min-jun Seo-yeon Hyun-woo Jae-in Soo-jin Eun-ji Dong-hyun Young-ho Sung-min Hye-jin Jiho "
        "Yuna Tae-yang Ha-eun Joon Sang-woo Mi-kyung Kyung-soo Bo-ra Minseo Jong-su",
        "Kim Lee Park Choi Jung Kang Cho Yoon Jang Lim Han Oh Seo Shin Kwon Hwang Ahn Song Moon Son Bae Ko",
    ),
    "zh_south": (
        "Ka-ming Wai-man Siu-ling Chi-wai Mei-ling Ying-wen Kok_Wah Wei_Ling Boon_Keng Hui_Min Chee_Seng "
        "Xiaoming Jianguo Zhiwei Yuxuan Haoran Xinyi Jiahui Meiling Guoqiang Zihan Yifan Xiaoyan",
        "Wong Chan Cheung Leung Lam Ng Ho Tan Lim Goh Ong Teo Koh Tsai Hsu Yeo Chua Low Sim Yip He Ma Sun Ye",
    ),
    "ar_latin": (
        "Mohammed Ahmad Abdullah Abdul_Rahman Khalid Fatima Aisha Layla Noor Hussein Tariq Yousef Maryam "
        "Reem Mahmoud Nasser Salma Ziad Hala Bashir Abdi Hodan Nur Siti Md. Mohd Reza Parisa Farhad "
        "Shirin",
        "al-Hassan Al-Masri El-Sayed Haddad Khoury Mansour Saleh Abdel-Aziz Nasrallah Qasim Warsame Farah "
        "Rahman Hossain Islam Chowdhury Uddin Begum Akter Hosseini Karimi Ghorbani Ismail Ibrahim",
    ),
    "in_south": (
        "Venkatesh Srinivas Karthik Lakshmi Meenakshi Senthil Murugan Anitha Sai Ravi Divya Harish "
        "Sravani Nagaraju Manjunath Shivakumar Sreeja Pradeep Gurpreet Harjit Sourav Debashish Swapnil "
        "Puneet Akshay",
        "Subramanian Krishnamurthy Venkataraman Reddy Naidu Rao Nair Menon Pillai Gowda Shetty Hegde "
        "Kulkarni Deshpande Patil Jadhav Mukherjee Chakraborty Mohanty Yadav Kumar Kumari Singh Kaur Devi "
        "Babu",
    ),
    "virtues": (
        "Blessing Precious Favour Gift Comfort Mercy Patience Promise Wisdom Innocent Bright Sunny Lucky "
        "Happy Princess Prince Godwin Goodness Lovemore Memory Sunday Peace Joy Hope Faith Will May June "
        "Summer",
        "Okafor Mensah Moyo Banda Phiri Tesfaye Gebremariam Diallo Traore Ndiaye Okello Mugisha Dela_Cruz "
        "Red_Cloud Little_Bear Black_Elk Two_Crow Whitefeather Kealoha Tuiasosopo Ngata Day Best Young",
    ),
}


class Names:
    """Draws names, each origin about as often as any other."""

    def __init__(self, data: Path, pools: dict[str, dict[str, list[str]]], words: list[str], random: Random):
        self.random, self.words = random, words
        listed = gazetteers.origins()
        self.latin = [origin for origin in listed if _is_latin(origin)]
        self.native = [origin for origin in listed if not _is_latin(origin)]
        self.spanish = [origin for origin in self.latin if origin.locale.startswith("es")]
        written = [
            Origin(locale, *([name.replace("_", " ") for name in names.split()] for names in lists))
            for locale, lists in WRITTEN.items()
        ]
        resembling = [Origin("", pool["given"], pool["surname"]) for pool in pools.values()]
        scarce = (
            "en_IN",
            "en_PK",
            "en_KE",
            "en_NG",
            "zh_CN",
            "vi_VN",
            "yo_NG",
            "ig_NG",
            "ha_NG",
            "zu_ZA",
            "sw",
        )
        self.origins = self.latin + 3 * written + 4 * resembling
        self.origins += 2 * [origin for origin in self.latin if origin.locale.startswith(scarce)]
        births = gazetteers.births(data)
        self.births, self.birth_weights = list(births), list(accumulate(n**0.5 for n in births.values()))
        self.popular = list(accumulate(births.values()))
        self.census = gazetteers.census_surnames()
        self.ordinary = {word.lower() for pool in pools.values() for word in pool["word"][:25_000]}
        also = word_list("ordinary_words") | {*words} | word_list("proper_nouns")
        self.doubtful = {
            name: None for name, count in births.items() if count > 1000 and name.lower() in also
        }
        self.doubtful_given = list(self.doubtful)
        self.doubtful_surnames = [name for name in self.census[:6000] if name.lower() in also]
        towns = {name.lower() for name, _, size in gazetteers.cities() if size > 100_000}
        given = word_list("mostly_female_names") | word_list("mostly_male_names")
        self.only_given = given - also - self.ordinary - towns
        self.figures = gazetteers.public_figures(data)

    def parts(self) -> tuple[str, str, str]:
        """Two given names and a surname of one origin."""
        random = self.random
        if random.random() < 0.35:
            weights = random.choice((self.birth_weights, self.birth_weights, self.popular))
            first, middle = random.choices(self.births, cum_weights=weights, k=2)
            if random.random() < 0.3:
                return first, middle, random.choice(random.choice(self.origins).surnames)
            return first, middle, self.census[int(len(self.census) ** random.uniform(0.2, 1)) - 1]
        origin = random.choice(self.origins)
        return random.choice(origin.given), random.choice(origin.given), random.choice(origin.surnames)

    def first(self) -> str:
        return self._alone(0)

    def plain(self) -> str:
        """A name that is nothing else, and so is a person's wherever it stands."""
        first, _, last = self.parts()
        if first.lower() not in self.only_given:
            return self.plain()
        return self.random.choice((first, f"{first} {last}"))

    def last(self) -> str:
        name = self._alone(2)
        return self._with_particle(name) if self.random.random() < 0.04 else name

    def _with_particle(self, surname: str) -> str:
        particle = self.random.choice(PARTICLES)
        return particle + surname if particle.endswith("-") else f"{particle} {surname}"

    def _alone(self, part: int) -> str:
        """Lists hold "Wind" and "Leder" as often as "Ana", but on their own those are seldom people."""
        name = self.parts()[part]
        is_word = name.lower() in self.ordinary and name not in self.doubtful
        return self._alone(part) if is_word and self.random.random() < 0.9 else name

    def either(self) -> str:
        return self.random.choice((self.full, self.full, self.first, self.first, self.last))()

    def full(self) -> str:
        random = self.random
        if random.random() < 0.08:
            return random.choice(self.figures)
        first, middle, last = self.parts()
        if random.random() < 0.68:
            return f"{first} {last}"
        one, two = random.choices(INITIALS, k=2)
        forms = (
            *[f"{first} {middle} {last}"] * 4,
            *[f"{last} {first}", f"{first} {one}. {last}", f"{first} {last}{random.choice(SUFFIXES)}"] * 2,
            *[f"{first} {self._with_particle(last)}"] * 3,
            f"{first} {middle}", f"{first} {last}-{self.last()}", f"{first}-{middle} {last}",
            f"{first} {last} {self.last()}", f"{first} {middle} {last} {self.last()}",
            f"{first} {one} {last}",
            f"{one}. {last}", f"{one}. {two}. {last}", f"{one}.{two}. {first}", f"{one} {first} {last}",
            f"{one}{two} {last}", f"{first} {one}.",
            f"{first} {one}", f'{first} "{middle}" {last}', f"{first} “{middle}” {last}",
            f"{first} ({middle}) {last}", f"{first} {last.upper()}", f"{last.upper()} {first}",
        )  # fmt: skip
        return random.choice(forms)

    def inverted(self) -> str:
        first, middle, last = self.parts()
        given = self.random.choice((first, first, first, f"{first} {middle}", f"{first} {middle[0]}."))
        return self.random.choice(
            (f"{last}, {given}", f"{last.upper()}, {given}", f"{last}, {given}".upper())
        )

    def any_first(self) -> str:
        """Where only a person can stand, the name is often also a word or a place."""
        return self._any(self.doubtful_given, self.first())

    def any_last(self) -> str:
        return self._any(self.doubtful_surnames, self.last())

    def _any(self, doubtful: list[str], plain: str) -> str:
        chance = self.random.random()
        return (
            self.random.choice(self.words if chance < 0.03 else doubtful).title() if chance < 0.3 else plain
        )

    def any_full(self) -> str:
        return self.full() if self.random.random() < 0.4 else f"{self.any_first()} {self.any_last()}"

    def two_surnames(self) -> str:
        origin = self.random.choice(self.spanish)
        return " ".join([self.random.choice(origin.given), *self.random.choices(origin.surnames, k=2)])

    def in_own_script(self) -> str:
        origin = self.random.choice(self.native)
        first, last = self.random.choice(origin.given), self.random.choice(origin.surnames)
        return last + first if origin.locale[:2] in ("zh", "ja", "ko") else f"{first} {last}"


def _is_latin(origin: Origin) -> bool:
    letters = "".join(origin.given + origin.surnames)
    return sum(a == anyascii(a) for a in letters) > len(letters) / 2
